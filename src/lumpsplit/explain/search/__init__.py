"""The search for short conditions that mark a group of rows."""
