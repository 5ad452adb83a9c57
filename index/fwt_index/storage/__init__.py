"""A library on disk: the DuckDB catalog, the vector files and the locks."""
