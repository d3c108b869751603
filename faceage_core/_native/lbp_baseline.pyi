# Entries for `calls`.
labels: object
histograms: object
