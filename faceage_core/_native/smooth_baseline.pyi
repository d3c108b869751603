# Entries for `calls`.
smooth: object
