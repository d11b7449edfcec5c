"""What the workbench keeps between requests: open reviews, their views and their jobs."""
