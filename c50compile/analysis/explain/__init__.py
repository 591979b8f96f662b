"""Why a row got its prediction. `explanation.explain` is the way in."""
