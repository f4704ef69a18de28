"""The values that an argument in a formula can have."""

import math
from typing import TypeGuard

from schemas.base import Level
from schemas.formula.syntax import Call, Constant, Name, Node

Value = Level | list["Value"] | None

MAX_RANGE = 1_000

WORDS: dict[str, Value] = {
    "TRUE": True,
    "T": True,
    "true": True,
    "FALSE": False,
    "F": False,
    "false": False,
    "NULL": None,
    "Inf": math.inf,
}


def constant(node: Node) -> Value:
    """Read a number, quoted text, one of `WORDS`, a list of them, or a range such as `2:8`."""
    match node:
        case Constant(value=value):
            return value
        case Name(name=word, quoted=False) if word in WORDS:
            return WORDS[word]
        case Call(function="c", arguments=items, keywords=()):
            parts = map(constant, items)
            return [each for part in parts for each in (part if isinstance(part, list) else [part])]
        case Call(function=":", arguments=(first, last)):
            return _range(constant(first), constant(last), node)
        case Call(function="(", arguments=(inner,)):
            return constant(inner)
        case Call(function="+" | "-" as sign, arguments=(operand,)):
            size = constant(operand)
            if _is_number(size):
                return -size if sign == "-" else size
    raise node.fault(
        'a formula is never evaluated, so write a number, "text", TRUE, FALSE or c(...) of them.'
    )


def number(node: Node) -> float:
    """Read a finite number, which may be a fraction such as `(1/3)`."""
    match node:
        case Call(function="(", arguments=(Call(function="/", arguments=(top, bottom)),)):
            divisor = number(bottom)
            value: Value = number(top) / divisor if divisor else None
        case _:
            value = constant(node)
    if not _is_number(value) or not math.isfinite(value):
        raise node.fault("this must be a finite number.")
    return value


def _is_number(value: Value) -> TypeGuard[int | float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _range(first: Value, last: Value, node: Node) -> list[Value]:
    if type(first) is not int or type(last) is not int or abs(last - first) >= MAX_RANGE:
        raise node.fault(f"a range runs over at most {MAX_RANGE:,} whole numbers, as in 2:8.")
    step = 1 if first <= last else -1
    return list(range(first, last + step, step))
