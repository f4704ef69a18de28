"""Replies that are a CSV, Parquet or Arrow file, for a caller whose `Accept` asks for one."""

import json
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from fastapi import Request, Response

from schemas.base import Notice
from schemas.errors import InputError, UnacceptableError
from schemas.prediction import Predictions
from storage.tables.writing import FileFormat, write_file
from storage.tables.written import from_values

FORMATS: dict[str, FileFormat] = {
    "text/csv": "csv",
    "application/vnd.apache.parquet": "parquet",
    "application/x-parquet": "parquet",
    "application/vnd.apache.arrow.stream": "arrow_stream",
    "application/vnd.apache.arrow.file": "arrow_file",
}
_JSON = ("application/json", "application/*", "*/*")
_LONGEST_WARNINGS = 3000
"""nginx, by default, refuses a reply whose headers pass 4 KB."""


def accepted(request: Request) -> str | None:
    """The media type of the file that the caller prefers, or None for JSON."""
    return _choose(request.headers.get("accept") or "*/*")


def table_reply(
    model_id: str,
    rows: int,
    kept: Mapping[str, pl.Series | list[Any]],
    found: Predictions,
    scale: str,
    media_type: str,
) -> Response:
    columns = reply_columns(found, scale, rows)
    require_apart(kept, columns)
    frame = pl.DataFrame({name: _series(each, rows) for name, each in {**kept, **columns}.items()})
    headers = reply_headers(model_id, found.warnings)
    return Response(write_file(frame, FORMATS[media_type]), 200, headers, media_type)


def reply_columns(found: Predictions, scale: str, rows: int) -> dict[str, Any]:
    is_outside = np.zeros(rows, bool)
    is_outside[found.extrapolated] = True
    return dict(_flatten({**found.fields(scale), "extrapolated": is_outside}))


def require_apart(kept: Iterable[str], columns: Container[str]) -> None:
    if taken := [name for name in kept if name in columns]:
        raise InputError(
            "duplicate_name", f"The reply has its own {taken[0]!r}. Rename that column to keep it."
        )


def reply_headers(model_id: str, warnings: list[Notice]) -> dict[str, str]:
    headers = {"Gamserve-Model": model_id}
    if warnings:
        headers["Gamserve-Warnings"] = _abridged(warnings)
    return headers


@lru_cache(maxsize=64)
def _choose(accept: str) -> str | None:
    """By quality, then a named type before a wildcard, then in the caller's order."""
    offers = []
    for place, entry in enumerate(accept.lower().split(",")):
        media_type = entry.partition(";")[0].strip().replace("text/*", "text/csv")
        stated = re.search(r";\s*q=([01](\.\d*)?)", entry)
        quality = float(stated[1]) if stated else 1
        if quality and (media_type in FORMATS or media_type in _JSON):
            offers.append((-quality, "*" in entry, place, media_type))
    if not offers:
        raise UnacceptableError(
            "not_acceptable",
            f"No reply can be {accept!r}. Accept application/json, {', '.join(FORMATS)}.",
        )
    chosen = min(offers)[-1]
    return chosen if chosen in FORMATS else None


def _flatten(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _series(values: Any, rows: int) -> pl.Series:
    if isinstance(values, list):
        return from_values(values)
    return pl.Series(np.full(rows, values) if np.isscalar(values) else values, nan_to_null=True)


def _abridged(warnings: list[Notice]) -> str:
    """ASCII JSON. Where it is too long, each warning is cut to its code and its start."""
    text = json.dumps([each.model_dump() for each in warnings])
    entries = [{"code": each.code, "detail": each.detail[:200]} for each in warnings]
    while len(text) > _LONGEST_WARNINGS:
        text, entries = json.dumps(entries), entries[:-1]
    return text
