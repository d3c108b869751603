"""Compiled kernels for face analysis, and the age estimators built on them."""
