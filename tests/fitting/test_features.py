import numpy as np
import pandas as pd
import pytest

from schemas.errors import InputError
from tests.fitting.calls import evaluate, fit, predict, term
from tests.fitting.samples import sample, take

DATA = sample(0, rows=50)
DATA |= {"x": DATA["x"] + 1}
PARTS = {
    "hour": lambda times: times.hour,
    "weekday": lambda times: times.day_of_week + 1,
    "month": lambda times: times.month,
    "day_of_year": lambda times: times.day_of_year,
}


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("zone", ["America/New_York", "Europe/Paris", "Australia/Lord_Howe"])
def test_calendar_parts_follow_the_local_clock_as_it_changes(zone, part):
    spring = pd.date_range("2024-03-09", "2024-04-08", freq="30min", tz="UTC")
    autumn = pd.date_range("2023-10-27", "2023-11-06", freq="30min", tz="UTC")
    times = spring.append([autumn, spring - pd.Timedelta(seconds=1)])
    expected = np.array(PARTS[part](times.tz_convert(zone)))
    data = {"time": times.strftime("%Y-%m-%dT%H:%M:%SZ"), "y": expected}
    features = {"x": {"op": "calendar", "column": "time", "part": part, "zone": zone}}
    model = fit(data, term("linear"), features=features)
    np.testing.assert_allclose(predict(model, data).prediction, expected, atol=1e-8)


@pytest.mark.parametrize(
    ("feature", "value"),
    [
        ({"op": "log", "column": "x"}, 0),
        ({"op": "log1p", "column": "x"}, -1),
        ({"op": "sqrt", "column": "x"}, -2),
        ({"op": "power", "column": "x", "exponent": 0.5}, -2),
        ({"op": "ratio", "column": "z", "by": "x"}, 0),
    ],
    ids=["log", "log1p", "sqrt", "power", "ratio"],
)
def test_an_undefined_feature_is_refused_with_its_row(feature, value):
    spoiled = DATA | {"x": np.where(np.arange(50) == 17, value, DATA["x"])}
    line, features = term("linear", "f"), {"f": feature}
    model = fit(DATA, line, features=features)
    with pytest.raises(InputError, match="row 17"):
        fit(spoiled, line, features=features)
    with pytest.raises(InputError, match="row 17"):
        predict(model, spoiled)
    with pytest.raises(InputError, match="row 17"):
        evaluate(model, spoiled)


def test_a_filter_may_leave_out_the_rows_where_a_feature_is_undefined():
    line, features = term("linear", "f"), {"f": {"op": "log", "column": "z"}}
    model = fit(DATA, line, features=features, where=[{"column": "z", "op": ">", "value": 0}])
    direct = fit(take(DATA, DATA["z"] > 0), line, features=features)
    assert model.summary.rows_used < 50
    assert model.summary.statistics.deviance == pytest.approx(direct.summary.statistics.deviance)
