"""Steps of a review that use the order of a log's rows."""
