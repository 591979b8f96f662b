"""Standalone Python: one module on the standard library alone."""
