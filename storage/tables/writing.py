"""Writing a table as a file."""

from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import polars as pl
from polars.io.plugins import register_io_source

from storage.files import unavailable
from storage.lazy_values import STRETCH, spans
from storage.tables.columnar.arrow_messages import messages
from storage.tables.source import Source
from storage.tables.written import Written

FileFormat = Literal["csv", "parquet", "arrow_stream", "arrow_file"]

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
"""The starts of text that a spreadsheet would run."""
_FIRST_ROWS = 100
_NUMBER = r"^[+-]?\d*[.,]?\d+$"


class _Parts(list[bytes]):
    """A file in memory. Polars takes several times as long to write to a `BytesIO`."""

    def write(self, part: bytes) -> int:
        self.append(part)
        return len(part)

    def flush(self) -> None:
        """Polars expects this of a file."""


def write_file(frame: pl.DataFrame, format: FileFormat) -> bytes:
    file: Any = _Parts()
    match format:
        case "csv":
            _inert(frame).write_csv(file)
        case "parquet":
            frame.write_parquet(file)
        # Older readers of Arrow lack the newer layouts of text.
        case "arrow_stream":
            frame.write_ipc_stream(file, compat_level=pl.CompatLevel.oldest())
        case "arrow_file":
            frame.write_ipc(file, compat_level=pl.CompatLevel.oldest())
    return b"".join(file)


def write_columns(
    columns: Mapping[str, Written], rows: int, format: FileFormat, path: Path, batch: int
) -> None:
    """Write a table of any length, about `batch` bytes at a time."""
    stretches = spans(rows, frame_rows(columns, batch)) or [slice(0, 0)]
    write_frames((_frame(columns, span) for span in stretches), format, path)


def frame_rows(columns: Mapping[str, Written], batch: int) -> int:
    """How many rows take about `batch` bytes."""
    first = _frame(columns, slice(0, _FIRST_ROWS))
    row_bytes = 16 * first.width + int(first.estimated_size()) // max(first.height, 1)
    return min(max(batch // max(row_bytes, 1), 1), STRETCH)


def write_frames(frames: Iterator[pl.DataFrame], format: FileFormat, path: Path) -> None:
    """Write one or more frames as one table. What `frames` raises comes through as it is."""
    first = next(frames)
    frames, length = chain([first], frames), max(first.height, 1)
    source = register_io_source(lambda *_: frames, schema=first.schema)
    try:
        with path.open("wb") as file:
            match format:
                case "csv":
                    for index, each in enumerate(frames):
                        _inert(each).write_csv(file, include_header=index == 0)
                case "parquet":
                    source.sink_parquet(file, row_group_size=length)
                case "arrow_stream":
                    file.writelines(_one_stream(frames))
                case "arrow_file":
                    oldest = pl.CompatLevel.oldest()
                    source.sink_ipc(file, compat_level=oldest, record_batch_size=length)
    except OSError as error:
        raise unavailable(error) from error


def _frame(columns: Mapping[str, Written], span: slice) -> pl.DataFrame:
    return pl.DataFrame({name: column(span) for name, column in columns.items()})


def _one_stream(frames: Iterator[pl.DataFrame]) -> Iterator[memoryview]:
    """Polars writes only whole streams, so each frame's batches are taken out of its own."""
    for index, frame in enumerate(frames):
        data = write_file(frame, "arrow_stream")
        found = list(messages(Source(data)))
        yield memoryview(data)[found[0].end if index else 0 : found[-1].end]
    yield memoryview(data)[found[-1].end :]


def _inert(frame: pl.DataFrame) -> pl.DataFrame:
    names = _quoted(pl.Series(frame.columns, dtype=pl.String))
    # Polars would take a name such as ^x$ for a pattern, so the series goes without.
    columns = (_quoted(each.alias("")) if each.dtype == pl.String else each for each in frame)
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _quoted(text: pl.Series) -> pl.Series:
    """An apostrophe makes a spreadsheet show a cell as text."""
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return ("'" + text).zip_with(runs.fill_null(False), text) if runs.any() else text
