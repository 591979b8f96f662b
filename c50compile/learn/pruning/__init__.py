"""Making any learner's model smaller. C5.0's own pruning is in `c50`."""
