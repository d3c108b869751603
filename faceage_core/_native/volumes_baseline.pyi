# Entries for `calls`.
histograms: object
