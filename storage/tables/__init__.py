"""Turning files and JSON into typed columns.

A format's reader gives `RawColumn`s. For a dataset, `parse_file` and `parse_json` find each one's
type. For a prediction, `read_file_as`, `read_as` and `conform` take the types from the model.
"""

from storage.tables.inputs import conform, read_as, read_file_as
from storage.tables.json_tables import count_rows
from storage.tables.parsed import Parsed, parse_columns, parse_file, parse_json

__all__ = [
    "Parsed",
    "conform",
    "count_rows",
    "parse_columns",
    "parse_file",
    "parse_json",
    "read_as",
    "read_file_as",
]
