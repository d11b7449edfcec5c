"""States that are too rare for a sample to show."""
