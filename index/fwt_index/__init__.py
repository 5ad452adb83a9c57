"""Storage and queries: the DuckDB catalog, the Whoosh index and the code files. Knows no pixels or models."""
