"""SQLite files, DuckDB files and database servers, which are only ever read."""
