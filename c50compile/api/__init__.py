"""What the Python API and the command line both do. `model.py` and `cli/` are thin layers over this."""
