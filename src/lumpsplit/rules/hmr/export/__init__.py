"""Write a rulebook as an XTT2 model."""
