"""Each algorithm from start to finish. `registry` names them."""
