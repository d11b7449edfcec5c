"""The published KnAC: its equations and its estimator."""
