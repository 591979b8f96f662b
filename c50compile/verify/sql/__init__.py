"""Checking SQL: on probe rows, on a table of the user's, and by a query that checks itself."""
