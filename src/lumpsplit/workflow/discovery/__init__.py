"""Start a review with no labels: find the groups, name them and write their rules."""
