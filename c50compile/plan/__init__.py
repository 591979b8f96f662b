"""Lowering a model to tests, constants and sums, and scoring tables with them."""
