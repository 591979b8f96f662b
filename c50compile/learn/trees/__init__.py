"""A tree while it is being learned, and its conversion to the IR."""
