"""Results as plain text and as records for JSON."""
