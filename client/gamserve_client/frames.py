"""pandas and polars frames, to and from Arrow. Neither library is imported before its frame is."""

import sys
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Frame: TypeAlias = "pd.DataFrame | pl.DataFrame"

ARROW = "application/vnd.apache.arrow.stream"
CHUNK = 2**19


class Arrow:
    """A frame as a body, kept in the parts that it was written in: joining them costs more."""

    def __init__(self, frame: Any) -> None:
        self.query = {"format": "arrow"}
        self.size = 0
        self._parts: list[memoryview] = []
        if _is_pandas(frame):
            self.write(_pandas_stream(frame))
        else:
            frame.write_ipc_stream(self)

    def write(self, part: bytes) -> int:
        self._parts.append(memoryview(part))
        self.size += len(part)
        return len(part)

    def flush(self) -> None:
        """polars expects this of a file."""

    def chunks(self) -> Iterator[Any]:
        """Views, which httpx sends as it does bytes."""
        for part in self._parts:
            yield from (part[at : at + CHUNK] for at in range(0, len(part), CHUNK))


def is_frame(data: object) -> TypeGuard[Frame]:
    return _is_pandas(data) or _is_polars(data)


def _is_pandas(data: object) -> TypeGuard["pd.DataFrame"]:
    return isinstance(data, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def _is_polars(data: object) -> TypeGuard["pl.DataFrame"]:
    return isinstance(data, getattr(sys.modules.get("polars"), "DataFrame", ()))


def narrowed(frame: Any, needed: set[str]) -> Any:
    """Only those columns; or all, so that the service can say what a missing one resembles."""
    places = [place for place, name in enumerate(frame.columns) if str(name) in needed]
    if not places or len(places) < len(needed):
        return frame
    return frame.iloc[:, places] if _is_pandas(frame) else frame[:, places]


def categorical(frame: Any) -> list[str]:
    """pandas' categories can be numbers, which the service would otherwise fit a line to."""
    if not _is_pandas(frame):
        return []
    return [
        str(name)
        for name, column in frame.items()
        if column.dtype == "category" and column.cat.categories.dtype.kind in "iuf"
    ]


def from_arrow(content: bytes, like: Any, kept: Collection[str], model: str) -> Any:
    if _is_polars(like):
        import polars as pl

        return pl.read_ipc_stream(content)
    import pyarrow as pa

    frame = pa.ipc.open_stream(content).read_all().to_pandas()
    frame.index = like.index
    # Arrow has fewer types than pandas: a large id beside a missing one would come back rounded.
    for name, column in like.items():
        if str(name) in kept:
            frame[str(name)] = column.array
    frame.attrs["model"] = model
    return frame


def to_columns(frame: Any) -> Any:
    return frame.to_dict("list") if _is_pandas(frame) else frame.to_dict(as_series=False)


def _pandas_stream(frame: "pd.DataFrame") -> Any:
    import pyarrow as pa

    columns = []
    for name, column in frame.items():
        try:
            values = pa.array(_ordinary(column), from_pandas=True)
        except pa.ArrowException as error:
            raise TypeError(f"Give the column {name!r} values of one type. {error}") from None
        columns.append(values)
    table = pa.table(columns, names=[str(name) for name in frame.columns])
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        # The service reads one batch at a time.
        writer.write_table(table, max_chunksize=max(CHUNK // max(len(columns), 1), 1))
    return sink.getvalue()


def _ordinary(column: "pd.Series[Any]") -> object:
    """Arrow would hold a period as a bare count, and the bins of `pd.cut` as pairs."""
    import pandas as pd

    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    # The service's reader knows no zones such as +05:30.
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return column.dt.tz_convert("UTC")
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype.kind == "O":
        return column.cat.rename_categories(str)
    return column
