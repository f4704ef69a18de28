"""Reading a file's rows as the types that a model was fitted on."""

from collections.abc import Sequence
from dataclasses import replace

from schemas.errors import InputError, unknown
from schemas.table import Column, Input
from storage.tables.conforming import conform
from storage.tables.formats import read_file
from storage.tables.inference import typed
from storage.tables.inputs import Batch, read_as
from storage.tables.raw import RawColumn, absent_column
from storage.tables.source import Source
from storage.tables.writing import from_raw


def read_file_as(
    source: Source, inputs: Sequence[Input], others: Sequence[str] = (), keep: Sequence[str] = ()
) -> Batch:
    """Read the rows of a file in any format. The `others` get the types that their values show."""
    if source.options.types:
        raise InputError("invalid_option", "The model fixes each column's type. Remove types.")
    verbatim = {wanted.name for wanted in inputs if wanted.type != "number"}
    names = {wanted.name for wanted in inputs}
    raw = read_file(source, verbatim | (set(keep) - names), {*names, *others, *keep})
    if not raw.columns:
        return Batch(read_as([], inputs), 0, raw.warnings)
    table = {}
    for wanted in inputs:
        if wanted.name not in raw.columns:
            raise absent_column(wanted.name, raw.columns)
        table[wanted.name] = conform(_typed(raw.columns[wanted.name], wanted), wanted)
    for name in (*others, *keep):
        if name not in raw.columns:
            raise unknown("column", name, raw.columns)
    table |= {name: typed(raw.columns[name], None) for name in others}
    rows = max(len(column.values) for column in raw.columns.values())
    return Batch(table, rows, raw.warnings, {name: from_raw(raw.columns[name]) for name in keep})


def _typed(raw: RawColumn, wanted: Input) -> Column:
    if wanted.type in ("category", "boolean"):
        if raw.options.missing is None:
            raw = replace(raw, missing=raw.missing.difference(wanted.levels or ()))
        return typed(raw, "category")
    # Where numbers serve as levels, a code such as 03 has to stay text.
    return typed(raw, None if wanted.type == "number" and wanted.levels else wanted.type)
