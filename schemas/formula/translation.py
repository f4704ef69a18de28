"""From a formula's tree to its response, terms and features."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from pydantic import TypeAdapter, ValidationError

from schemas.datasets import ColumnInfo
from schemas.errors import listing
from schemas.features import Feature
from schemas.formula.algebra import Algebra, Margins
from schemas.formula.constants import constant
from schemas.formula.functions import FUNCTIONS, Fields
from schemas.formula.scope import TRANSFORMS, Scope
from schemas.formula.syntax import Call, Name, Node, parse
from schemas.spec import FitOptions, Response
from schemas.terms import Interaction, Term, Unpenalized
from schemas.validation import explain

T = TypeVar("T")

_TERM: TypeAdapter[Term] = TypeAdapter(Term)
_INTERACTION = TypeAdapter(Interaction)
_RESPONSE = TypeAdapter(Response)
_EVENTS = {">": "above", "==": "positive"}
_COMPARISONS = (*_EVENTS, ">=", "<", "<=", "!=")


class Translation(NamedTuple):
    response: str | Response
    terms: list[Term]
    features: dict[str, Feature] | None
    """The request's own, and the formula's."""


def translate(formula: str, columns: Sequence[ColumnInfo], options: FitOptions) -> Translation:
    """The columns and options settle what `.` and a bare name mean."""
    scope = Scope(columns, options.features or {})
    match parse(formula):
        case Call(function="~", arguments=(left, right)):
            response = _response(left, scope)
        case other:
            raise other.fault("write the response, then ~, then the terms, as in y ~ s(x) + g.")
    outcome = response if isinstance(response, str) else response.column
    folds = [options.cv.fold_column] if options.cv and options.cv.fold_column else []
    simple = _SimpleTerms(scope, not_in_dot={*scope.sources([outcome]), *folds})
    expanded = Algebra(simple.read).expand(right)
    terms = [simple.multiply(margins, expanded[margins]) for margins in sorted(expanded, key=len)]
    used = [outcome, *(name for term in terms for name in term.reads)]
    return Translation(response, terms, scope.features(used) or None)


def _response(node: Node, scope: Scope) -> str | Response:
    match node:
        case Call(function="I" | "(", arguments=(inner,), keywords=()):
            return _response(inner, scope)
        case Call(function=test, arguments=(subject, value)) if test in _COMPARISONS:
            if test not in _EVENTS or (level := constant(value)) is None:
                raise node.fault('write an event as I(y > 250) or I(y == "Yes").')
            event = {"column": scope.variable(subject), _EVENTS[test]: level}
            return _validate(_RESPONSE, event, node)
    return scope.variable(node)


def _validate(adapter: TypeAdapter[T], fields: Mapping[str, object], node: Node) -> T:
    try:
        return adapter.validate_python(fields)
    except ValidationError as error:
        raise node.fault(explain(error.errors(), fields, whole="this term")) from None


class _SimpleTerms:
    """A formula's terms of one column, numbered as they first appear, as R orders margins."""

    def __init__(self, scope: Scope, not_in_dot: Collection[str]) -> None:
        self._scope = scope
        self._not_in_dot = not_in_dot
        self._terms: list[Term] = []
        self._numbers: dict[str, int] = {}

    def read(self, node: Node) -> list[int]:
        match node:
            case Name(name=".", quoted=False):
                return self._dot
            case Call(function=function, arguments=(column, *_)) if function in FUNCTIONS:
                fields = FUNCTIONS[function].fields(node, self._scope.variable(column))
            case Call(function=function) if function in FUNCTIONS:
                raise node.fault(f"give a column first, as in {function}(age).")
            case Call(function=function) if function not in ("I", *TRANSFORMS):
                raise node.fault(
                    f"{function!r} is not supported here. Join terms with +, : or *, and make them "
                    f"from a column's name or {listing([*FUNCTIONS, *TRANSFORMS, 'I'], most=30)}."
                )
            case Name() | Call():
                fields = self._bare(self._scope.variable(node))
            case _:
                raise node.fault("this is not a term. An odd name goes in `backticks`.")
        return [self._number(_validate(_TERM, fields, node))]

    def multiply(self, margins: Margins, node: Node) -> Term:
        terms = [self._terms[number] for number in sorted(margins)]
        if len(terms) == 1:
            return terms[0]
        for term in terms:
            if not isinstance(term, Unpenalized):
                raise node.fault(
                    f"an interaction multiplies unpenalized terms, and the {term.type} term on "
                    f"{term.reads[0]!r} is not one. Use ns() or bs() in its place."
                )
        return _validate(_INTERACTION, {"terms": terms}, node)

    @cached_property
    def _dot(self) -> list[int]:
        names = (name for name in self._scope.columns if name not in self._not_in_dot)
        return [self._number(_TERM.validate_python(self._bare(name))) for name in names]

    def _bare(self, name: str) -> Fields:
        return {"type": "factor" if self._scope.is_category(name) else "linear", "column": name}

    def _number(self, term: Term) -> int:
        number = self._numbers.setdefault(term.model_dump_json(), len(self._terms))
        if number == len(self._terms):
            self._terms.append(term)
        return number
