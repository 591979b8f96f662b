"""Gradient-boosted models of other libraries, as sums of trees."""
