"""Connecting to a database or to Spark, and running a query there."""
