"""Ways to find groups in rows."""
