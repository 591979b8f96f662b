"""Finding the bins of numeric columns, and learning on them."""
