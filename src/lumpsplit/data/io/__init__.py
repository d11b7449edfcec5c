"""Read and write the formats in which tables are saved."""
