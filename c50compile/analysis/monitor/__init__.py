"""Whether new rows are like those that a model was made on."""
