"""CART, for classes and for regression."""
