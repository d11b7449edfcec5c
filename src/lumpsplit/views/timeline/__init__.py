"""Signals over time, under bands for the labels."""
