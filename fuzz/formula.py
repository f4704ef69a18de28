"""Any text is a formula whose spec survives JSON, or else is refused with a `ServiceError`."""

import sys

import atheris

with atheris.instrument_imports(include=["schemas"]):
    from schemas.datasets import ColumnInfo
    from schemas.errors import ServiceError
    from schemas.models import FitRequest
    from schemas.validation import validated

COLUMNS = [
    *(ColumnInfo(name=name, type="number", missing=0) for name in ("y", "x", "z", "n")),
    ColumnInfo(name="g", type="category", missing=0),
    ColumnInfo(name="b", type="boolean", missing=0),
    ColumnInfo(name="t", type="datetime", missing=0),
    ColumnInfo(name="a b", type="category", missing=0, stray="?"),
]


def check(data: bytes) -> None:
    request = {"dataset": "d", "formula": data.decode(errors="replace")}
    try:
        spec = validated(FitRequest, request).to_spec(COLUMNS)
    except ServiceError as error:
        error.detail.encode()
        return
    posted = validated(FitRequest, {"dataset": "d", **spec.model_dump(mode="json")})
    assert posted.to_spec(COLUMNS) == spec, spec


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
