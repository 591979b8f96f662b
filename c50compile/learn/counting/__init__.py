"""From rows to histograms: the only thing that a splitter sees of the data."""
