"""A simulated coal shearer, whose rulebook has two planted faults for a review to find."""
