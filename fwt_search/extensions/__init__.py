"""Our words inside a host application's own Whoosh index or DuckDB database, without a library."""
