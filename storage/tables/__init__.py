"""Turning files and JSON into typed columns.

A format's reader gives `RawColumn`s, whose `Pieces` wait in a `Spool`. For a dataset, `parse_file`
and `parse_json` find each one's type. For a prediction, `open_file_as`, `read_as` and `conform`
take the types from the model.
"""

from storage.tables.conforming import conform, conform_lazily
from storage.tables.file_inputs import OpenRows, open_file_as
from storage.tables.formats import is_plain_csv
from storage.tables.inputs import read_as
from storage.tables.json_tables import count_rows, kept_values
from storage.tables.parsed import Parsed, parse_columns, parse_file, parse_json
from storage.tables.source import UNCHOSEN_MEDIA_TYPES, Source
from storage.tables.spool import Spool

__all__ = [
    "UNCHOSEN_MEDIA_TYPES",
    "OpenRows",
    "Parsed",
    "Source",
    "Spool",
    "conform",
    "conform_lazily",
    "count_rows",
    "is_plain_csv",
    "kept_values",
    "open_file_as",
    "parse_columns",
    "parse_file",
    "parse_json",
    "read_as",
]
