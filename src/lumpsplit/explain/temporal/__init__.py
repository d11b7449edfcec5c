"""Rules that look back in time."""
