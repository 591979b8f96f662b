"""SQL: one query that scores a table, in eleven dialects."""
