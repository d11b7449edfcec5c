"""A review as HTML."""
