"""Where two models decide differently. `compare.diff` is the way in."""
