"""What the order of a log's rows says about its columns."""
