"""Evaluation, checks, comparison, explanation and reports."""
