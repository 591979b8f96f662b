"""How well scores part the event from the rest, measured from counts by distinct score and class."""
