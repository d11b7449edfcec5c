"""Run a rulebook's tables on Polars frames."""
