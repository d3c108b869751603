# Entries for `calls`.
fit: object
