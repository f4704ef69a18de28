"""A file that holds a table, with all that the caller said about it."""

import io
import mmap
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.message import Message
from pathlib import Path, PurePath
from typing import BinaryIO

from schemas.datasets import ReadOptions
from schemas.errors import FormatError, InputError, TooLargeError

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
    "xlsx": "xlsx",
    "xlsm": "xlsx",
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
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
}
UNCHOSEN_MEDIA_TYPES = (
    "text/plain",
    "application/octet-stream",
    "application/x-www-form-urlencoded",
)
"""What clients send when nobody chose a type."""
# Browsers on Windows call a CSV an Excel file.
_VAGUE_MEDIA_TYPES = (
    *UNCHOSEN_MEDIA_TYPES,
    "application/vnd.ms-excel",
    "application/gzip",
    "application/x-gzip",
)
_FORMATS = "Send csv, tsv, json, jsonl, parquet, arrow or xlsx, and name it with ?format=."

_CHUNK = 2**20

CELL_BYTES = 8
"""What a value takes once it has been read."""


@dataclass(frozen=True, slots=True)
class Source:
    content: Path | bytes
    options: ReadOptions = field(default_factory=ReadOptions)
    content_type: str | None = None
    filename: str | None = None
    limit_mb: int = 16 * 1024
    """The size to which the file may grow as it is read."""

    @property
    def format(self) -> str:
        """The format under any gzip, whose own first bytes always show it."""
        if (named := self.options.format) is not None:
            name = _without_gzip(named)
            if name in _BY_NAME:
                return _BY_NAME[name]
            if name not in ("gz", "gzip"):
                raise FormatError("unknown_format", f"{named!r} cannot be read. {_FORMATS}")
        media_type = self._header.get_content_type()
        suffix = PurePath(_without_gzip(self.filename or "")).suffix.removeprefix(".")
        format = _BY_MEDIA_TYPE.get(media_type) or _BY_NAME.get(suffix)
        if format is None and media_type not in _VAGUE_MEDIA_TYPES:
            raise FormatError("unknown_format", f"{media_type} cannot be read. {_FORMATS}")
        return format or "csv"

    @property
    def encoding(self) -> str:
        return self.options.encoding or self._header.get_content_charset() or "utf-8"

    def view(self) -> bytes | mmap.mmap:
        """The bytes, of which only those looked at are read."""
        if isinstance(self.content, bytes):
            return self.content
        if not self.content.stat().st_size:
            return b""
        with self.content.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    def open(self) -> BinaryIO:
        content = self.content
        return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")

    def read(self, offset: int = 0, length: int = -1) -> bytes:
        with self.open() as file:
            file.seek(offset)
            return file.read(length)

    def chunks(self, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        end = self.size if end is None else end
        return (self.read(at, min(_CHUNK, end - at)) for at in range(start, end, _CHUNK))

    def allows(self, size: int) -> bool:
        return size <= self.limit_mb * 2**20

    def admit(self, size: int) -> None:
        """Refuse the file if this many bytes are more than it may grow to."""
        if not self.allows(size):
            raise TooLargeError(
                "table_too_large",
                f"The table is over {self.limit_mb:,} MB once decompressed. Send fewer rows or "
                "columns, or raise GAMSERVE_MAX_DECOMPRESSED_MB.",
            )

    @property
    def _header(self) -> Message:
        header = Message()
        header["Content-Type"] = self.content_type or "text/plain"
        return header


def damaged(format: str, error: BaseException) -> InputError:
    reason = str(error).partition("\n")[0][:200].removesuffix(".") or "it ends too soon"
    return InputError(
        "invalid_file", f"The file is not valid {format}: {reason}. Save it again, or set format."
    )


def _without_gzip(name: str) -> str:
    return name.lower().removesuffix(".gz").removesuffix(".gzip")
