"""Self-organising maps, plain and bi-level."""
