"""Anchors: one precise rule around a typical row."""
