import numpy as np

from tests.reference.agreement import SMOOTHNESS_DF, assert_same_p_values, assert_within
from tests.reference.cases import cases_with


def follow(reply, path):
    for key in path.split("/"):
        if isinstance(reply, list):
            reply = reply[int(key)] if key.isdigit() else [row[key] for row in reply]
        else:
            reply = reply[key]
    return np.atleast_1d(reply)


@cases_with("replies")
def test_the_figures_in_a_reply_are_those_of_r(case, model, ask, tolerance):
    for question in case["replies"]:
        action = question["action"]
        reply = model if action == "model" else ask(action, question["body"])
        for path, theirs in question["expected"].items():
            unit = np.abs(theirs.get("unit", theirs["values"]))
            allowed = getattr(tolerance, theirs["kind"]) * unit
            assert_within(f"{action}: {path}", follow(reply, path), theirs["values"], allowed)


@cases_with("comparison")
def test_a_comparison_is_the_anova_of_r(case, api, upload, tolerance):
    dataset = upload(case["dataset"])
    models = [
        api.post("/models", json={"dataset": dataset, "formula": formula}).json()["id"]
        for formula in case["comparison"]["formulas"]
    ]
    reply = api.post("/comparisons", json={"models": models})
    assert reply.status_code == 200, reply.text
    for field, theirs in case["comparison"]["rows"].items():
        ours, theirs = follow(reply.json(), f"rows/{field}"), np.array(theirs, dtype=float)
        if field == "p_value":
            assert_same_p_values(field, ours, theirs, tolerance)
        elif field == "residual_df" and case["accuracy"] == "reml":
            assert_within(field, ours, theirs, SMOOTHNESS_DF * np.arange(1, len(models) + 1))
        else:
            assert_within(field, ours, theirs, tolerance.statistic * abs(theirs))
