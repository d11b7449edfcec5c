"""SPRADA: cut the rows into small pieces, then grow the pieces back into states."""
