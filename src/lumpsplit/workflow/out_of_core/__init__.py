"""Reviews of tables that are too large for memory."""
