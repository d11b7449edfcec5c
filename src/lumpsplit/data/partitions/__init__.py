"""Tables of which only a few partitions are in memory at once."""
