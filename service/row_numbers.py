"""Making what the engine says of one stretch of rows true of the whole table.

The engine numbers the rows that it is given from 0, and words them `row 7 (and 2 more)`.
"""

import re
from collections.abc import Iterable

from schemas.base import NOTICE_ROWS, Notice
from schemas.errors import InputError

# What comes before may quote a name, in which anything can be written.
_ROWS = re.compile(
    r"""(?P<before>(?:[^'"]|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")*?)"""
    r"\brow (?P<row>\d+)(?: \(and (?P<more>[\d,]+) more\))?(?P<after>.*)",
    re.DOTALL,
)


def renumbered_error(error: InputError, start: int, rows_follow: bool) -> InputError:
    if (words := _ROWS.fullmatch(error.detail)) is None:
        return error
    return InputError(error.code, _worded(words, start, _count(words), rows_follow))


class Tally:
    """Warnings of one kind about one column become one."""

    def __init__(self) -> None:
        self._first: dict[tuple[str, str | None], tuple[Notice, int]] = {}
        self._rows: dict[tuple[str, str | None], tuple[list[int], int]] = {}

    def add(self, warnings: Iterable[Notice], start: int) -> None:
        for key, each in {(each.code, each.column): each for each in warnings}.items():
            self._first.setdefault(key, (each, start))
            if each.rows and (words := _ROWS.fullmatch(each.detail)):
                rows, count = self._rows.get(key, ([], 0))
                rows += [start + row for row in each.rows[: NOTICE_ROWS - len(rows)]]
                self._rows[key] = rows, count + _count(words)

    @property
    def warnings(self) -> list[Notice]:
        """In the order of their first rows, which does not depend on where stretches end."""
        found = []
        for key, (each, start) in self._first.items():
            if key in self._rows and (words := _ROWS.fullmatch(each.detail)):
                rows, count = self._rows[key]
                each = each.model_copy(
                    update={"detail": _worded(words, start, count), "rows": rows}
                )
            found.append(each)
        return sorted(found, key=lambda each: (not each.rows, (each.rows or [])[:1]))


def _count(words: re.Match[str]) -> int:
    return 1 + int((words["more"] or "0").replace(",", ""))


def _worded(words: re.Match[str], start: int, count: int, is_least: bool = False) -> str:
    more = f" (and {'at least ' * is_least}{count - 1:,} more)" if count > 1 else ""
    return f"{words['before']}row {start + int(words['row'])}{more}{words['after']}"
