"""Writing an exported model as SQL, from its JSON document alone.

PostgreSQL raises an error where a double overflows or underflows, and it and DuckDB do so outside
a function's domain. So each such step stands behind a CASE, which gives NULL or zero in its place.
"""
