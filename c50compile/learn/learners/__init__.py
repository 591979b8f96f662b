"""Each algorithm from start to finish. `optimise.registry` names them."""
