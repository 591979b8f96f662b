"""Scoring a row that meets a missing value, and so goes down several branches of a tree."""
