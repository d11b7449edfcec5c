"""A rulebook as one SQL query."""
