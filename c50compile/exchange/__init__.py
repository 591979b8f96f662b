"""Models made elsewhere, read into the IR."""
