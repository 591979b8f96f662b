"""C99 for devices and hosts."""
