"""The growth loop of every tree learner: which nodes are split next, and where their rows go."""
