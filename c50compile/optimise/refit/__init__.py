"""Fitting a model's own tests to new data: counting again, and growing under its leaves."""
