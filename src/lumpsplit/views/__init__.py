"""Each figure and table, drawn once from plain results for every interface."""
