"""Reading and writing tables, column kinds and sampling."""
