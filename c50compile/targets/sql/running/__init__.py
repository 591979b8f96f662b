"""Running emitted SQL in real engines, for `verify`."""
