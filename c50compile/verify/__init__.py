"""Running what was emitted, against the reference evaluator."""
