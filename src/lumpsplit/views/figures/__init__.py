"""Plotly figures of recommendations and of fitted estimators."""
