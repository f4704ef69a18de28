"""Telling a file's format, and handing it to that format's reader."""

import codecs
import io
import re
from collections.abc import Collection
from email.message import Message
from pathlib import Path, PurePath

import polars as pl

from schemas.datasets import ReadOptions
from schemas.errors import FormatError, InputError
from storage.tables.delimited import read_delimited
from storage.tables.dialect import undecodable
from storage.tables.json_tables import read_json, read_json_lines
from storage.tables.raw import RawColumn, RawTable, missing_words

_BY_NAME = {
    "csv": "csv",
    "tsv": "tsv",
    "json": "json",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "parquet": "parquet",
    "arrow": "arrow",
    "arrows": "arrow",
    "feather": "arrow",
    "ipc": "arrow",
}
_BY_MEDIA_TYPE = {
    "text/csv": "csv",
    "text/x-csv": "csv",
    "application/csv": "csv",
    "text/tab-separated-values": "tsv",
    "application/json": "json",
    "application/jsonl": "jsonl",
    "application/jsonlines": "jsonl",
    "application/x-ndjson": "jsonl",
    "application/vnd.apache.parquet": "parquet",
    "application/x-parquet": "parquet",
    "application/parquet": "parquet",
    "application/vnd.apache.arrow.file": "arrow",
    "application/vnd.apache.arrow.stream": "arrow",
}
# What clients send when nobody chose a type. Browsers on Windows call a CSV an Excel file.
_VAGUE_MEDIA_TYPES = (
    "text/plain",
    "application/octet-stream",
    "application/x-www-form-urlencoded",
    "application/vnd.ms-excel",
)
_NOT_CSV = {
    rb"PAR1[\0-\x1f]": "Parquet. Set format=parquet.",
    rb"ARROW1\0|\xff\xff\xff\xff": "Arrow. Set format=arrow.",
    rb'\s*(\[\s*\{|\{\s*")': "JSON. Set format=json or format=jsonl.",
    rb"\x1f\x8b|\x28\xb5\x2f\xfd": "compressed. Decompress it first.",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a spreadsheet or an archive. Save the table as CSV.",
}
_FORMATS = "Send csv, tsv, json, jsonl, parquet or arrow, and name it with ?format=."


def read_file(
    source: Path | bytes,
    options: ReadOptions,
    content_type: str | None,
    filename: str | None,
    verbatim: Collection[str],
) -> RawTable:
    """Read any format. A CSV's `verbatim` columns stay text even if they look like fractions."""
    header = Message()
    header["Content-Type"] = content_type or "text/plain"
    format = _format(options, header.get_content_type(), filename)
    data = source if isinstance(source, bytes) else source.read_bytes()
    if format not in ("csv", "tsv") and options.separator:
        raise InputError("invalid_option", f"separator has no effect on {format}. Remove it.")
    if format in ("parquet", "arrow"):
        return _read_columnar(data, format, options)
    if format in ("csv", "tsv"):
        _require_text(data)
    data = _utf8(data, options.encoding or header.get_content_charset() or "utf-8")
    if format == "json":
        return read_json(data, options)
    if format == "jsonl":
        return read_json_lines(data, options)
    separator = options.separator or ("\t" if format == "tsv" else None)
    return read_delimited(data, options, separator, verbatim)


def _format(options: ReadOptions, media_type: str, filename: str | None) -> str:
    if options.format is not None:
        if options.format.lower() not in _BY_NAME:
            raise FormatError("unknown_format", f"{options.format!r} cannot be read. {_FORMATS}")
        return _BY_NAME[options.format.lower()]
    suffix = PurePath(filename or "").suffix.lower().removeprefix(".")
    format = _BY_MEDIA_TYPE.get(media_type) or _BY_NAME.get(suffix)
    if format is None and media_type not in _VAGUE_MEDIA_TYPES:
        raise FormatError("unknown_format", f"{media_type} cannot be read. {_FORMATS}")
    return format or "csv"


def _require_text(data: bytes) -> None:
    for signature, remedy in _NOT_CSV.items():
        if re.match(signature, data[:256]):
            raise FormatError("unknown_format", f"The file was taken for CSV, but it is {remedy}")


def _utf8(data: bytes, encoding: str) -> bytes:
    """Recode the text. UTF-8 is left alone, since each reader checks it as it goes."""
    try:
        if codecs.lookup(encoding).name != "utf-8":
            data = data.decode(encoding).encode()
    except UnicodeDecodeError as error:
        raise undecodable(error, encoding) from None
    except (LookupError, ValueError):
        raise InputError(
            "invalid_encoding", f"The file cannot be read as {encoding!r}. Set encoding."
        ) from None
    return data.removeprefix(codecs.BOM_UTF8)


def _read_columnar(data: bytes, format: str, options: ReadOptions) -> RawTable:
    if options.encoding:
        raise InputError("invalid_option", f"encoding has no effect on {format}. Remove it.")
    try:
        if format == "parquet":
            frame = pl.read_parquet(data)
        elif data.startswith(b"ARROW1"):
            frame = pl.read_ipc(data)
        else:
            frame = pl.read_ipc_stream(io.BytesIO(data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise InputError(
            "invalid_file",
            f"The file is not valid {format}: {reason}. Save it again, or set format.",
        ) from None
    missing = missing_words(options, untyped=False)
    # Polars would take a name such as ^x$ for a pattern, so the series goes without one.
    return RawTable(
        {item.name: RawColumn(item.name, item.alias(""), options, missing) for item in frame}
    )
