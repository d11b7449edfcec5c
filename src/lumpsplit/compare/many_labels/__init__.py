"""What keeps a review of hundreds of labels quick."""
