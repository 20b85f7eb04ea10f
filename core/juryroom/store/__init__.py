"""The workspace's DuckDB file: locking, migrations and all the SQL."""
