"""Rulesets from trees. C5.0 and C4.5 generalise the path to every node, and select among those rules."""
