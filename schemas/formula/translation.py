"""From a formula's tree to its response and terms."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from schemas.datasets import ColumnInfo
from schemas.errors import listing, unknown
from schemas.formula.constants import constant
from schemas.formula.functions import FUNCTIONS, Fields
from schemas.formula.syntax import Call, Constant, Name, Node, parse
from schemas.spec import Response
from schemas.terms import Term
from schemas.validation import explain

T = TypeVar("T")

TermSet = dict[str, Term]
"""Terms in order, keyed by their JSON: as in R, a term that is written twice counts once."""

_TERM: TypeAdapter[Term] = TypeAdapter(Term)
_RESPONSE = TypeAdapter(Response)
_EVENTS = {">": "above", "==": "positive"}
_INTERCEPT = "a model always has an intercept, so - 1 and 0 + are not supported."


def translate(formula: str, columns: Sequence[ColumnInfo]) -> tuple[str | Response, list[Term]]:
    """Give a formula's response and terms. The columns settle what `.` and a bare name mean."""
    match parse(formula):
        case Call(function="~", arguments=(left, right)):
            response = _response(left)
        case other:
            raise other.fault("write the response, then ~, then the terms, as in y ~ s(x) + g.")
    column = response if isinstance(response, str) else response.column
    return response, list(_Scope(columns, column).expand(right).values())


def _response(node: Node) -> str | Response:
    match node:
        case Name(name=name):
            return name
        case Call(function="I" | "(", arguments=(inner,), keywords=()):
            return _response(inner)
        case Call(function=test, arguments=(Name(name=name), value)) if test in _EVENTS:
            if (level := constant(value)) is not None:
                return _validate(_RESPONSE, {"column": name, _EVENTS[test]: level}, node)
    raise node.fault('this response is not supported. Use a column, I(y > 250) or I(y == "Yes").')


def _validate(adapter: TypeAdapter[T], fields: Fields, node: Node) -> T:
    try:
        return adapter.validate_python(fields)
    except ValidationError as error:
        raise node.fault(explain(error.errors(), fields)) from None


class _Scope:
    """The columns that the right of a formula draws on."""

    def __init__(self, columns: Sequence[ColumnInfo], response: str) -> None:
        self._columns = {column.name: column for column in columns}
        self._response = self._find(response)

    def expand(self, node: Node) -> TermSet:
        match node:
            case Name(name=".", quoted=False):
                return self._others
            case Name(name=name):
                return self._term(_bare(self._find(name)), node)
            case Constant(value=1):
                return {}
            case Constant(value=0) | Call(function="-", arguments=(Constant(value=1),)):
                raise node.fault(_INTERCEPT)
            case Call(function="(" | "+", arguments=(inner,)):
                return self.expand(inner)
            case Call(function="+" | "-", arguments=(_, _)):
                return self._sum(node)
            case Call(function=function) if function in FUNCTIONS:
                return self._term(FUNCTIONS[function].fields(node), node)
            case Call(function=function):
                raise node.fault(
                    f"{function!r} is not supported here. Join terms with +, and make them from a "
                    f"column's name or one of {listing(FUNCTIONS)}."
                )
        raise node.fault("this is not a term. A column with an odd name goes in `backticks`.")

    def _sum(self, node: Node) -> TermSet:
        steps = []
        while isinstance(node, Call) and node.function in ("+", "-") and len(node.arguments) == 2:
            steps.append((node.function, node.arguments[1]))
            node = node.arguments[0]
        terms = dict(self.expand(node))
        for sign, operand in reversed(steps):
            named = self.expand(operand)
            if sign == "+":
                terms |= named
            elif not named:
                raise operand.fault(_INTERCEPT)
            elif named.keys() <= terms.keys():
                terms = {key: term for key, term in terms.items() if key not in named}
            else:
                raise operand.fault("there is no such term to remove.")
        return terms

    @cached_property
    def _others(self) -> TermSet:
        others = (column for column in self._columns.values() if column is not self._response)
        terms = (_TERM.validate_python(_bare(column)) for column in others)
        return {term.model_dump_json(): term for term in terms}

    def _term(self, fields: Fields, node: Node) -> TermSet:
        term = _validate(_TERM, fields, node)
        for name in term.reads:
            self._find(name)
        return {term.model_dump_json(): term}

    def _find(self, name: str) -> ColumnInfo:
        if name not in self._columns:
            raise unknown("column", name, self._columns)
        return self._columns[name]


def _bare(column: ColumnInfo) -> Fields:
    # Numbers with a stray word among them stay linear, so that the fit refuses and quotes it.
    is_number = column.type in ("number", "datetime") or column.stray is not None
    return {"type": "linear" if is_number else "factor", "column": column.name}
