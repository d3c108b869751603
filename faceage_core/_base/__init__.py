"""Checks, threads, progress and lazy names, which every package uses. It needs NumPy alone."""
