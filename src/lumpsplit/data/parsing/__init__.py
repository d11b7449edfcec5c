"""From cells of text to typed columns, and from rows of a file to a table."""
