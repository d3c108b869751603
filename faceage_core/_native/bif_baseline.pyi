# Entries for `calls`.
describe: object
