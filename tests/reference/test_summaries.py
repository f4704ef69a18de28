from datetime import datetime

import numpy as np

from schemas.table import to_days
from tests.reference.agreement import SMOOTHNESS_DF, assert_same_p_values, assert_within
from tests.reference.cases import cases_with

LEAST_P_VALUE = 1e-4
"""mgcv finds the tail of a sum of χ² to within 2e-5, so its smaller p-values are rough."""


@cases_with("statistics")
def test_fit_statistics_are_those_of_r(case, model, tolerance):
    assert (model["rows_used"], model["rows_dropped"]) == (case["rows_used"], case["rows_dropped"])
    assert {warning["code"] for warning in model["warnings"]} == set(case["warnings"])
    for name, theirs in case["statistics"].items():
        ours = model["statistics"][name]
        if name.endswith("p_value"):
            assert_same_p_values(name, ours, theirs, tolerance)
        elif name == "aic" and case.get("penalties"):
            assert_within(name, ours, theirs, 2 * SMOOTHNESS_DF * case["penalties"])
        elif name.endswith("df"):
            assert_within(name, ours, theirs, tolerance.edf)
        else:
            assert_within(name, ours, theirs, tolerance.statistic * abs(theirs))


@cases_with("terms")
def test_terms_have_the_sizes_knots_and_tests_of_r(case, model, tolerance):
    assert [term["name"] for term in model["terms"]] == [term["name"] for term in case["terms"]]
    for ours, theirs in zip(model["terms"], case["terms"], strict=True):
        name = theirs["name"]
        if "edf" in theirs:
            assert_within(f"{name}: edf", ours["edf"], theirs["edf"], tolerance.edf)
        if "knots" in theirs:
            knots = [
                to_days(datetime.fromisoformat(knot)) if isinstance(knot, str) else knot
                for knot in ours["knots"]
            ]
            np.testing.assert_allclose(knots, theirs["knots"], rtol=1e-12, err_msg=name)
        if "statistic" in theirs:
            root = np.sqrt(theirs["statistic"])
            allowed = tolerance.estimate + tolerance.se * root
            assert_within(f"{name}: root of statistic", np.sqrt(ours["statistic"]), root, allowed)
            assert_same_p_values(name, ours["p_value"], theirs["p_value"], tolerance)


@cases_with("coefficients")
def test_coefficients_are_those_of_r(case, model, tolerance):
    theirs = case["coefficients"]
    ours = {field: [row[field] for row in model["coefficients"]] for field in theirs}
    se, statistic = (np.array(theirs[field], dtype=float) for field in ("se", "statistic"))
    assert ours["term"] == theirs["term"]
    assert_within("estimate", ours["estimate"], theirs["estimate"], tolerance.estimate * se)
    assert_within("se", ours["se"], se, tolerance.se * se)
    allowed = tolerance.estimate + tolerance.se * abs(statistic)
    assert_within("statistic", ours["statistic"], statistic, allowed)
    assert_same_p_values("coefficients", ours["p_value"], theirs["p_value"], tolerance)


@cases_with("tests")
def test_penalized_terms_have_the_sizes_and_p_values_of_mgcv(case, model, tolerance):
    terms = {term["name"]: term for term in model["terms"]}
    for theirs in case["tests"]:
        name, ours = theirs["name"], terms[theirs["name"]]
        assert_within(f"{name}: edf", ours["edf"], theirs["edf"], tolerance.edf)
        if "statistic" in theirs:
            ours_root, root = np.sqrt(ours["statistic"]), np.sqrt(theirs["statistic"])
            allowed = tolerance.estimate + tolerance.se * root
            assert_within(f"{name}: root of statistic", ours_root, root, allowed)
        if "p_value" in theirs:
            p_values = (max(each["p_value"], LEAST_P_VALUE) for each in (ours, theirs))
            assert_same_p_values(name, *p_values, tolerance)
