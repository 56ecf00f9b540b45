"""The tables that users write: CSV, Parquet, JSON Lines and Excel."""
