"""R's answers, as `oracle/run.R` writes them."""

import json
from pathlib import Path

import pytest

CASES = {
    f"{path.stem}: {case['name']}": case
    for path in sorted(Path(__file__).with_name("answers").glob("*.json"))
    for case in json.loads(path.read_text())["cases"]
}


def cases_with(answer):
    """Run a test on each case for which R gave this answer."""
    cases = [pytest.param(name, id=name) for name, case in CASES.items() if answer in case]
    return pytest.mark.parametrize("case", cases, indirect=True)
