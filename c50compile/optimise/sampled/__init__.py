"""Learning from a table that is too large for memory: on samples, and then with exact counts."""
