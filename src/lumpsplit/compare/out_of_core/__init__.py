"""Carry what was found on a sample over to every row of a large table."""
