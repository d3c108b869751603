"""The compiled modules: one for each kernel family and CPU level, built from `src/`."""
