"""The screens before a review: its table, how to read that, and its columns."""
