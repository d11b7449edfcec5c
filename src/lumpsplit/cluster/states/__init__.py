"""Find the states of a table or a log: by levels, then regimes, then rare groups."""
