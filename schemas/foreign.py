"""What the requests of other servers' protocols have in common."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, ClassVar

from schemas.base import Schema


class ForeignRequest(Schema):
    """Its clients write JSON with Python's libraries, so a missing value may come as NaN."""

    tables: ClassVar[dict[str, Any]]
    """Where its rows are, in the form of pydantic's `exclude`."""


def refuse_repeats(kind: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{count:,} {kind} are named {name!r}. Name each one once")
