# Entries for `calls`.
histograms: object
codes: object
weights: object
