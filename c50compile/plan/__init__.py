"""Lowering a model to tests, constants and sums."""
