"""Advice on real tables whose labels are right, with and without a planted fault."""
