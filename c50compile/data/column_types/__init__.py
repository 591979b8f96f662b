"""Giving each column of training data its type, as the user declares it or as its values show."""
