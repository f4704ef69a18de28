import numpy as np

from tests.reference.agreement import assert_same_curve, assert_within
from tests.reference.cases import cases_with


@cases_with("intervals")
def test_predictions_and_intervals_are_those_of_r(case, ask, tolerance):
    for question in case["intervals"]:
        body = question["body"]
        reply = ask("predict", body)
        what = f"{body['interval']} on the {body['scale']} scale"
        assert_same_curve(what, reply, question["reply"], tolerance)
        assert reply["extrapolated"] == []


@cases_with("contributions")
def test_contributions_are_the_centred_terms_of_r(case, ask, tolerance):
    theirs = case["contributions"]
    reply = ask("predict", theirs["body"])
    ours = {"baseline": [reply["baseline"]], **reply["contributions"]}
    parts = {"baseline": theirs["baseline"], **theirs["terms"]}
    assert ours.keys() == parts.keys()
    for name, part in parts.items():
        allowed = tolerance.estimate * np.array(part["se"])
        assert_within(name, ours[name], part["prediction"], allowed)


@cases_with("effects")
def test_partial_effects_are_those_of_r(case, ask, tolerance):
    for question in case["effects"]:
        reply = ask("partial-effect", question["body"])
        assert_same_curve(question["body"]["term"], reply, question["reply"], tolerance)


@cases_with("held")
def test_curves_with_other_columns_held_are_those_of_r(case, ask, tolerance):
    for question in case["held"]:
        reply = ask("partial-effect", question["body"])
        assert_same_curve(question["body"]["term"], reply, question["reply"], tolerance)


@cases_with("extrapolation")
def test_each_extrapolation_mode_continues_the_curve_of_r(case, ask, tolerance):
    for question in case["extrapolation"]:
        reply = ask("predict", question["body"])
        assert_same_curve(question["body"]["extrapolation"], reply, question["reply"], tolerance)
        assert reply["extrapolated"] == [0, 1]
