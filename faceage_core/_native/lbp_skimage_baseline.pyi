# Entries for `calls`.
patterns: object
