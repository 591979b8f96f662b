"""Models made by C5.0 and See5."""
