"""Putting pydantic's findings into the caller's words."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

Path = tuple[str | int, ...]
Finding = Mapping[str, Any]
"""One entry of `ValidationError.errors()`."""

MOST_FAULTS = 5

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


def explain(findings: Iterable[Finding], given: object) -> str:
    """Say what is wrong with `given`, in one sentence for each field at fault."""
    by_field: dict[Path, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_field[_locate(finding, given)].append(finding)
    # A union fails once for each of its members. The one that got furthest is the one meant.
    parents = {path[:length] for path in by_field for length in range(len(path))}
    faults = [(path, found) for path, found in by_field.items() if path not in parents]
    sentences = [_describe(spell(path), found) for path, found in faults[:MOST_FAULTS]]
    if len(faults) > MOST_FAULTS:
        sentences.append(f"There are {len(faults) - MOST_FAULTS:,} more faults.")
    return " ".join(sentences)


def spell(path: Path) -> str:
    """Write a place in a document as `terms[0].df`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def _locate(finding: Finding, given: Any) -> Path:
    """Keep the steps that lead through `given`; the others name the members of unions."""
    path = []
    for step in finding["loc"]:
        is_key = isinstance(given, dict) and step in given
        is_index = isinstance(given, list) and isinstance(step, int) and step < len(given)
        if is_key or is_index:
            path.append(step)
            given = given[step]
    return (*path, finding["loc"][-1]) if finding["type"] == "missing" else tuple(path)


def _describe(field: str, findings: Sequence[Finding]) -> str:
    subject = field or "The request"
    finding = next((each for each in findings if each["type"] not in _EXPECTED), None)
    if finding is None:
        expected = " or ".join(dict.fromkeys(_EXPECTED[each["type"]] for each in findings))
        return f"{subject} must be {expected}, not {_quote(findings[0]['input'])}."
    context = finding.get("ctx", {})
    match finding["type"]:
        case "missing":
            return f"{subject} is required."
        case "extra_forbidden":
            return f"{subject} is not a known field: check its spelling, or remove it."
        case "union_tag_not_found":
            return f"{subject} needs a {context['discriminator']}."
        case "union_tag_invalid":
            return (
                f"{subject} has the unsupported {context['discriminator']} "
                f"{_quote(context['tag'])}. Use one of {context['expected_tags']}."
            )
        case "value_error":
            return f"In {field or 'the request'}: {context['error']}."
    rule, is_rule = re.subn(r"^\w+ should| after validation.*", "", finding["msg"])
    if is_rule:
        return f"{subject} must{rule}, not {_quote(finding['input'])}."
    return f"{subject}: {finding['msg']}."


def _quote(value: object) -> str:
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list):
        return f"a list of {len(value):,}"
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 60 else f"{text[:57]}..."
