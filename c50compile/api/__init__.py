"""The Python API's functions: typed, and thin."""
