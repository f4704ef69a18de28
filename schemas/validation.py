"""Putting pydantic's findings into the caller's words."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from schemas.errors import InputError

S = TypeVar("S", bound=BaseModel)

Path = tuple[str | int, ...]
Finding = Mapping[str, Any]
"""One entry of `ValidationError.errors()`."""

MOST_FAULTS = 5
_MOST_FINDINGS = 5000
"""pydantic gives all of its findings or none, and each takes about a kilobyte."""

_TAGS = ("type", "op")
"""The fields that say which member of a union an object is."""

_EXPECTED = {
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "dict_type": "an object",
    "finite_number": "a finite number",
    "float_parsing": "a number",
    "float_type": "a number",
    "int_from_float": "a whole number",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "list_type": "a list",
    "model_attributes_type": "an object",
    "model_type": "an object",
    "string_type": "text",
    "tuple_type": "a list",
}


def validated(schema: type[S], given: object) -> S:
    try:
        return schema.model_validate(given)
    except ValidationError as error:
        if error.error_count() > _MOST_FINDINGS:
            detail = "The request has too many faults to list. Shorten its lists to see the first."
        else:
            detail = explain(error.errors(include_url=False), given)
        raise InputError("invalid_request", detail) from None


def explain(findings: Iterable[Finding], given: object, whole: str = "the request") -> str:
    """Say what is wrong with `given`, in one sentence for each field at fault."""
    by_field: dict[Path, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_field[_locate(finding, given)].append(finding)
    # A union fails once for each of its members. The one that got furthest is the one meant.
    parents = {path[:length] for path in by_field for length in range(len(path))}
    faults = [(path, found) for path, found in by_field.items() if path not in parents]
    sentences = [_describe(spell(path), found, whole) for path, found in faults[:MOST_FAULTS]]
    if len(faults) > MOST_FAULTS:
        sentences.append(f"There are {len(faults) - MOST_FAULTS:,} more faults.")
    return " ".join(sentences)


def spell(path: Path) -> str:
    """Write a place in a document as `terms[0].df`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def _locate(finding: Finding, given: Any) -> Path:
    """Keep the steps that lead through `given`; the others name the members of unions."""
    path, has_arrived = [], True
    for step in finding["loc"]:
        # A tag comes first, and may also be a key: a wavelet term has a field called wavelet.
        is_tag = has_arrived and isinstance(given, dict) and step in map(given.get, _TAGS)
        is_key = isinstance(given, dict) and step in given and not is_tag
        is_index = isinstance(given, list) and isinstance(step, int) and step < len(given)
        if has_arrived := is_key or is_index:
            path.append(step)
            given = given[step]
    return (*path, finding["loc"][-1]) if finding["type"] == "missing" else tuple(path)


def _describe(field: str, findings: Sequence[Finding], whole: str) -> str:
    subject = field or whole.capitalize()
    finding = next((each for each in findings if _expected(each) is None), None)
    if finding is None:
        return f"{subject} must be {_alternatives(findings)}, not {_quote(findings[0]['input'])}."
    context = finding.get("ctx", {})
    match finding["type"]:
        case "missing":
            return f"{subject} is required."
        case "extra_forbidden":
            return f"{subject} is not a known field: check its spelling, or remove it."
        case "union_tag_not_found":
            return f"{subject} needs a value for {context['discriminator']}."
        case "union_tag_invalid":
            return (
                f"{subject} has the unsupported {context['discriminator']} "
                f"{_quote(context['tag'])}. Use one of {context['expected_tags']}."
            )
        case "value_error":
            return f"In {field or whole}: {context['error']}."
    rule, is_rule = re.subn(r"^\w+ should| after validation.*", "", finding["msg"])
    if is_rule:
        return f"{subject} must{rule}, not {_quote(finding['input'])}."
    return f"{subject}: {finding['msg']}."


def _expected(finding: Finding) -> str | None:
    """What the value should have been, if it is of the wrong kind altogether."""
    if finding["type"] == "literal_error":
        return str(finding["ctx"]["expected"])
    return _EXPECTED.get(finding["type"])


def _alternatives(findings: Sequence[Finding]) -> str:
    kinds = dict.fromkeys(filter(None, map(_expected, findings)))
    if "a number" in kinds:
        kinds.pop("a whole number", None)
    *others, last = sorted(kinds, key=lambda kind: kind == "a list")
    return f"{', '.join(others)} or {last}" if others else last


def _quote(value: object) -> str:
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list):
        return f"a list of {len(value):,}"
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 60 else f"{text[:57]}..."
