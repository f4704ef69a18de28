"""Short ways to read a table and look at the result."""

import math

import pytest

from schemas.datasets import ReadOptions
from schemas.errors import InputError
from schemas.table import to_iso
from storage.tables import Source, parse_file


def parse(content, **options):
    data = content.encode() if isinstance(content, str) else content
    return parse_file(Source(data, ReadOptions(**options)))


def values(column):
    """A column as a caller would write it in JSON."""

    def shown(value):
        if math.isnan(value):
            return None
        if column.type == "datetime":
            return to_iso(value, column.zoned)
        return value if column.type == "number" else column.levels[int(value)]

    return [shown(value) for value in column.values.tolist()]


def contents(table):
    return {name: values(column) for name, column in table.items()}


def read(content, **options):
    return contents(parse(content, **options).data)


def refusal(call, *args, **options):
    with pytest.raises(InputError) as caught:
        call(*args, **options)
    return caught.value.detail
