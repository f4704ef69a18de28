"""A table under a title."""

from typing import Any

import pandas as pd


def show(title: str, table: Any, *columns: str) -> None:
    """Print those columns, or all, of anything that makes a DataFrame."""
    frame = pd.DataFrame(table, columns=columns or None)
    print(f"\n{title}\n{frame.to_string(index=False, na_rep='-', float_format=_figure)}")


def _figure(value: float) -> str:
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.4g}"
