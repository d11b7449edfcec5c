"""Short, true descriptions of groups of rows, as rules."""
