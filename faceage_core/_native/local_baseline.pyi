# Entries for `calls`.
vectors: object
