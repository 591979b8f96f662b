"""PRISM: rules that are learned without a tree."""
