"""MHR: each cluster explained by a few axis-parallel boxes. Equation numbers are the paper's."""
