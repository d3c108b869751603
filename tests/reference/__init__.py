"""Slow, obvious versions of the kernels, in double precision."""
