"""Do the rules still fit? New data beside the data that a review saw."""
