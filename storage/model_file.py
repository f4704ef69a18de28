"""A model's file: joblib's dump of one JSON outline, and one array with the bytes of all its own.

joblib pickles in Python, an object at a time, and a model has hundreds of small ones.
"""

import io
import json
from typing import Any

import joblib
import numpy as np

FORMAT_VERSION = 2
_ARRAY = "$array"
_ALIGNMENT = 16


class TooNewError(Exception):
    """The file has a format that this version does not know."""


def encode(plain: dict[str, Any]) -> bytes:
    """Anything but plain data is a TypeError: a later version might lack its class."""
    packed = bytearray()

    def pack(value: object) -> dict[str, object]:
        if type(value) is not np.ndarray or value.dtype.hasobject:
            raise TypeError(f"{value!r} is not plain data")
        offset = len(packed)
        packed.extend(value.tobytes("A"))
        packed.extend(bytes(-len(packed) % _ALIGNMENT))
        order = "F" if np.isfortran(value) else "C"
        return {_ARRAY: offset, "dtype": value.dtype.str, "shape": value.shape, "order": order}

    # Unlike orjson, the standard library keeps NaN and the infinities.
    outline = json.dumps(plain, default=pack, separators=(",", ":"))
    arrays = np.frombuffer(packed, np.uint8)
    content = io.BytesIO()
    joblib.dump({"format_version": FORMAT_VERSION, "outline": outline, "arrays": arrays}, content)
    return content.getvalue()


def decode(content: bytes) -> dict[str, Any]:
    """Give back what was encoded, with lists for its tuples. This can run code."""
    saved = joblib.load(io.BytesIO(content))
    if saved["format_version"] > FORMAT_VERSION:
        raise TooNewError

    def unpack(fields: dict[str, Any]) -> Any:
        if not isinstance(fields.get(_ARRAY), int):
            return fields
        return np.ndarray(buffer=saved["arrays"], offset=fields.pop(_ARRAY), **fields)

    is_whole = saved["format_version"] == 1
    plain: dict[str, Any] = (
        saved["model"] if is_whole else json.loads(saved["outline"], object_hook=unpack)
    )
    return plain
