"""Scorecards: classing each input, a logistic fit on the weights of evidence, and points."""
