"""What a rulebook's labels come to over time, and its state from one file to the next."""
