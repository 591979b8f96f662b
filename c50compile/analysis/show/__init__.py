"""A model as a summary, a table of rules, or a picture."""
