"""What a model is and what it means. Immutable, and unaware of learners and targets."""
