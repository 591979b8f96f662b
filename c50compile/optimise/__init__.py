"""A model and data in, a model out."""
