"""Scoring a row that meets a gap, and so goes down several branches of a tree."""
