"""How kernels are compiled: at import, for one signature, so that no request waits for it."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba import types

Function = TypeVar("Function", bound=Callable[..., Any])


def reads(dtype: Any, dimensions: int = 1) -> Any:
    """A contiguous array that a kernel only reads, so a memory-mapped one will do."""
    return types.Array(dtype, dimensions, "C", readonly=True)


def writes(dtype: Any, dimensions: int = 1) -> Any:
    return types.Array(dtype, dimensions, "C")


def kernel(*arguments: Any) -> Callable[[Function], Function]:
    compiled = numba.njit(arguments, nogil=True, cache=True, error_model="numpy")
    return cast(Callable[[Function], Function], compiled)
