"""The screen of recommendations."""
