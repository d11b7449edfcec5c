"""The screen of the rulebook."""
