"""The targets. Each prints a plan in its own language, and can run what it printed."""
