"""One module for each screen: what it shows, and what its controls do."""
