"""From histograms to splits. Each column proposes its best, and `tie_breaking` chooses among them."""
