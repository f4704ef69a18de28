"""The values that an argument in a formula can have."""

import math

from schemas.base import Level
from schemas.formula.syntax import Call, Constant, Name, Node

Value = Level | list["Value"] | None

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
    """Read a number, quoted text, one of `WORDS`, or a list of them."""
    match node:
        case Constant(value=value):
            return value
        case Name(name=word, quoted=False) if word in WORDS:
            return WORDS[word]
        case Call(function="c", arguments=items, keywords=()):
            return [constant(item) for item in items]
        case Call(function="(", arguments=(inner,)):
            return constant(inner)
        case Call(function="+" | "-" as sign, arguments=(operand,)):
            number = constant(operand)
            if isinstance(number, int | float) and not isinstance(number, bool):
                return -number if sign == "-" else number
    raise node.fault(
        'a formula is never evaluated, so write a number, "text", TRUE, FALSE or c(...) of them.'
    )
