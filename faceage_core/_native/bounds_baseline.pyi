# Entries for `calls`.
floats: object
indices: object
