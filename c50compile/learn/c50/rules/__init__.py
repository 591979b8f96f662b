"""Rulesets from a pruned tree: generalise the path to every node, then select among those rules."""
