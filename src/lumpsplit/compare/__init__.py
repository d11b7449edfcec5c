"""Labels against clusters: KnAC, and the splits and merges that the evidence supports."""
