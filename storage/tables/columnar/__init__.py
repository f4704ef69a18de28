"""Parquet and Arrow. Polars decodes them; the rest finds their sizes first, and bounds them."""
