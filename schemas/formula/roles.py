"""The parts of a formula that are not terms: its response and its offset."""

from collections.abc import Iterator

from schemas.formula.constants import constant
from schemas.formula.functions import Fields
from schemas.formula.scope import Scope
from schemas.formula.syntax import Call, Node

_EVENTS = {">": "above", "==": "positive"}
_COMPARISONS = (*_EVENTS, ">=", "<", "<=", "!=")


def read_response(node: Node, scope: Scope) -> str | Fields:
    match node:
        case Call(function="I" | "(", arguments=(inner,), keywords=()):
            return read_response(inner, scope)
        case Call(function=test, arguments=(subject, value)) if test in _COMPARISONS:
            if test not in _EVENTS or (level := constant(value)) is None:
                raise node.fault('write an event as I(y > 250) or I(y == "Yes").')
            return {"column": scope.variable(subject), _EVENTS[test]: level}
        case Call(function="cbind"):
            return _successes(node, scope)
    return scope.variable(node)


def read_offset(node: Node, scope: Scope, given: str | None) -> str | None:
    """The one offset of a right-hand side and of the request, which has `given` its own."""
    for call in added_offsets(node):
        if len(call.arguments) != 1 or call.keywords:
            raise call.fault("write offset(x) or offset(log(x)).")
        if given is not None:
            raise call.fault(
                f"{given!r} is the offset already. Add the two up in the data, or give a column "
                "whose log is wanted as exposure."
            )
        given = scope.variable(call.arguments[0])
    return given


def added_offsets(node: Node) -> Iterator[Call]:
    """The calls of `offset` that are added to the model, not subtracted or multiplied."""
    waiting = [node]
    while waiting:
        match waiting.pop():
            case Call(function="offset") as call:
                yield call
            case Call(function="+" | "(", arguments=operands):
                waiting.extend(reversed(operands))
            case Call(function="-", arguments=(kept, _)):
                waiting.append(kept)


def _successes(call: Call, scope: Scope) -> Fields:
    match call:
        case Call(arguments=(cases, Call(function="-", arguments=(trials, less))), keywords=()):
            if (column := scope.variable(cases)) == scope.variable(less):
                return {"column": column, "trials": scope.variable(trials)}
    raise call.fault(
        "write cbind(cases, n - cases), where n is a column of trials. If the data has the "
        "failures, add their sum with the successes to it."
    )
