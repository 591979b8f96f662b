"""Finding mistakes in a model file, with no data. `findings.check` is the way in."""
