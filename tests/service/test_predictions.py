import json

import polars as pl
import pytest

from schemas.messages import EffectReply, PredictReply


@pytest.fixture
def predict(api, model):
    return lambda **body: api.post(f"/models/{model['id']}/predict", json=body)


@pytest.fixture
def effect(api, model):
    return lambda **body: api.post(f"/models/{model['id']}/partial-effect", json=body)


def test_a_plain_reply_has_only_the_plain_fields(predict, model, row):
    reply = predict(data=[row]).json()
    assert list(reply) == ["model", "prediction", "extrapolated", "warnings"]
    assert reply["model"] == model["id"]


def test_a_full_reply_has_exactly_the_described_fields(api, fit, row):
    classifier = fit(api, "I(wage > 120) ~ age + education")
    body = {"data": [row], "interval": "confidence", "contributions": True}
    reply = api.post(f"/models/{classifier['id']}/predict", json=body).json()
    assert PredictReply.model_validate(reply).model_dump(by_alias=True) == reply
    assert reply.keys() == PredictReply.model_json_schema()["properties"].keys()


def test_rows_columns_and_a_dataset_give_the_same_answers(predict, model, wages):
    frame = pl.read_csv(wages)
    stored = predict(dataset=model["dataset"]).json()["prediction"]
    assert predict(data=frame.to_dicts()).json()["prediction"] == stored
    assert predict(data=frame.to_dict(as_series=False)).json()["prediction"] == stored
    assert predict(data=frame.head(1).to_dicts()).json()["prediction"] == stored[:1]


def test_a_row_without_an_answer_is_null(predict, row):
    reply = predict(data=[row, {**row, "age": None}], on_missing="null").json()
    assert [value is None for value in reply["prediction"]] == [False, True]
    assert [(each["code"], each["rows"]) for each in reply["warnings"]] == [("missing_values", [1])]


@pytest.mark.parametrize("content_type", ["", "text/plain", "application/x-www-form-urlencoded"])
def test_json_is_read_whatever_its_content_type(api, model, predict, row, content_type):
    reply = api.post(
        f"/models/{model['id']}/predict",
        content=json.dumps({"data": [row]}).encode("utf-8-sig"),
        headers={"Content-Type": content_type},
    )
    assert reply.json() == predict(data=[row]).json()


def test_get_and_post_give_the_same_curve(api, model, effect):
    options = {"term": "age", "grid": 7, "level": 0.8, "kind": "prediction"}
    reply = api.get(f"/models/{model['id']}/partial-effect", params=options).json()
    assert reply == effect(**options).json()
    assert len(EffectReply.model_validate(reply).effect) == 7


def test_a_curve_with_held_columns_is_the_prediction_there(predict, effect, row):
    hold = {"year": row["year"], "education": row["education"]}
    curve = effect(term="age", kind="prediction", at={"age": [row["age"]]}, hold=hold).json()
    assert curve["held"] == hold
    assert curve["effect"] == pytest.approx(predict(data=[row]).json()["prediction"])


def test_holding_an_unknown_column_is_refused(effect, refusal):
    reply = effect(term="age", kind="prediction", hold={"yeer": 2020})
    assert "Did you mean 'year'" in refusal(reply, 422, "unknown_column")


def test_a_huge_grid_is_refused(effect, refusal):
    assert "grid" in refusal(effect(term="age", grid=10**12), 422, "limit_exceeded")
