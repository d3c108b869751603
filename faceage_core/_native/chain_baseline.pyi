# Entries for `calls`.
marginals: object
