"""How a rulebook fares on a table."""
