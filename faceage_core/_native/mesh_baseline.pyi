# Entries for `calls`.
areas: object
