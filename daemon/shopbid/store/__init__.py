"""The store: SQLite for runs and the push journal, Parquet for the bulk."""
