"""Checking an imported model against the library that it came from."""
