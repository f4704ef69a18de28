"""Unwrapping a file, and handing it to its format's reader."""

import gzip
import re
import zlib
from collections.abc import Collection, Iterator
from dataclasses import replace

from schemas.errors import FormatError, InputError
from storage.tables.columnar.reader import read_columnar
from storage.tables.delimited.reader import read_delimited
from storage.tables.json_lines import read_json_lines
from storage.tables.json_tables import read_json
from storage.tables.raw import RawTable
from storage.tables.source import Source, damaged
from storage.tables.spool import Spool
from storage.tables.text import Text
from storage.tables.workbook import read_workbook

_NOT_CSV = {
    rb"PAR1[\0-\x1f]": "Parquet. Set format=parquet.",
    rb"ARROW1\0|\xff\xff\xff\xff": "Arrow. Set format=arrow.",
    rb'(\xef\xbb\xbf)?\s*(\[\s*\{|\{\s*")': "JSON. Set format=json or format=jsonl.",
    rb"\x1f\x8b|\x28\xb5\x2f\xfd|BZh.1AY|\xfd7zXZ": "compressed. Use gzip, once, or nothing.",
    rb"PK\x03\x04": "a workbook or an archive. Set format=xlsx, or unpack it.",
    rb"\xd0\xcf\x11\xe0": "an old or encrypted workbook. Save it as xlsx, with no password.",
}
_FORMATS_OF_OPTION = {
    "separator": ("csv", "tsv"),
    "encoding": ("csv", "tsv", "json", "jsonl"),
    "sheet": ("xlsx",),
}
_MAX_GZIP_RATIO = 1032


def read_file(
    source: Source, spool: Spool, verbatim: Collection[str], needed: Collection[str] = ()
) -> RawTable:
    """Read any format. A CSV's `verbatim` columns stay text even if they look like numbers.

    If some columns are `needed`, the others may come without their values.
    """
    format, options = source.format, source.options
    for option, formats in _FORMATS_OF_OPTION.items():
        if getattr(options, option) is not None and format not in formats:
            raise InputError("invalid_option", f"{option} has no effect on {format}. Remove it.")
    if _is_gzip(source):
        source = replace(source, content=spool.save(_gunzip(source)))
    match format:
        case "parquet" | "arrow":
            return read_columnar(source, needed, spool)
        case "xlsx":
            return read_workbook(source, spool)
        case "json":
            return read_json(Text(source, spool))
        case "jsonl":
            return read_json_lines(Text(source, spool))
    _require_text(source)
    return read_delimited(Text(source, spool), verbatim, needed)


def is_plain_csv(source: Source) -> bool:
    """Whether the file has no sizes written in it, which could lead a reader astray."""
    return source.format in ("csv", "tsv") and not _is_gzip(source)


def _is_gzip(source: Source) -> bool:
    return source.read(0, 2) == b"\x1f\x8b"


def _gunzip(source: Source) -> Iterator[bytes]:
    """A file that could pass the limit is first measured, in a pass that keeps nothing."""
    try:
        with source.open() as packed, gzip.open(packed) as file:
            if not source.allows(source.size * _MAX_GZIP_RATIO):
                while file.read(2**20):
                    source.admit(file.tell())
                file.rewind()
            while chunk := file.read(2**20):
                yield chunk
    except (OSError, EOFError, zlib.error) as error:
        raise damaged("gzip", error) from None


def _require_text(source: Source) -> None:
    start = source.read(0, 256)
    for signature, remedy in _NOT_CSV.items():
        if re.match(signature, start):
            raise FormatError("unknown_format", f"The file was taken for CSV, but it is {remedy}")
