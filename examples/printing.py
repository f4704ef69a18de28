"""The service's replies as plain-text tables."""

from collections.abc import Mapping, Sequence
from typing import Any


def print_table(title: str, columns: Mapping[str, Sequence[Any]]) -> None:
    aligned = []
    for heading, values in columns.items():
        cells = [heading, *map(_text, values)]
        align = str.ljust if isinstance(values[0], str) else str.rjust
        width = max(map(len, cells))
        aligned.append([align(cell, width) for cell in cells])
    print(f"\n{title}")
    for row in zip(*aligned, strict=True):
        print("  " + "  ".join(row))


def print_rows(title: str, rows: Sequence[Mapping[str, Any]], *fields: str) -> None:
    print_table(title, {field: [row[field] for row in rows] for field in fields})


def print_terms(title: str, model: Mapping[str, Any]) -> None:
    print_rows(title, model["terms"], "name", "type", "edf", "statistic", "p_value")
    for warning in model["warnings"]:
        print(f"  Warning ({warning['code']}): {warning['detail']}")


def print_curve(title: str, curve: Mapping[str, Any]) -> None:
    band = {field: curve[field] for field in ("effect", "se", "lower", "upper")}
    print_table(title, curve["at"] | band)


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.4g}"
    return "-" if value is None else str(value)
