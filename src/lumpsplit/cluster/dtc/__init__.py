"""Deep temporal clustering: states told apart by how their signals move."""
