"""Files, frames and queries, each as named columns that have yet to be typed."""
