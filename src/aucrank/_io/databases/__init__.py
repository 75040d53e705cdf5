"""SQLite, DuckDB and PostgreSQL behind one small interface, each through its own driver."""
