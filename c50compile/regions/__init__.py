"""Regions of input space, and finding rows in them: what `verify`, `check` and `diff` reason with."""
