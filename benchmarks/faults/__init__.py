"""Plant faults in known classes, and count how many a review finds."""
