"""Text as words and as numbers."""
