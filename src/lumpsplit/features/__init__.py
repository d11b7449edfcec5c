"""What the methods see: filled, scaled numbers made from the columns."""
