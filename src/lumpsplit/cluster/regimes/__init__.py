"""Regimes of a log that differ in how its signals move, and not in their levels."""
