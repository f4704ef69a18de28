"""Reading tables, and keeping datasets and models. Plain data only: no mathematics."""
