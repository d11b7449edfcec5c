"""ExClus: clusters that are coherent on a map, each explained by a few columns."""
