"""C5.0: trees, rulesets, boosting and winnowing."""
