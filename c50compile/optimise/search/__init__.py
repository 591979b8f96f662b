"""Local search on a binary tree: moves that lower its cost on the training rows, at a given size."""
