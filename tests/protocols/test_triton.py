import json

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from tritonclient.http import InferenceServerException, InferInput, InferRequestedOutput
from tritonclient.utils import np_to_triton_dtype

from service import __version__


def tensors(columns, shape=(-1,), **how):
    made = []
    for name, values in columns.items():
        array = np.reshape(values, shape)
        array = array.astype(object) if array.dtype.kind == "U" else array
        tensor = InferInput(name, list(array.shape), np_to_triton_dtype(array.dtype))
        made.append(tensor.set_data_from_numpy(array, **how))
    return made


def names(result):
    return [output["name"] for output in result.get_response()["outputs"]]


def test_the_server_describes_itself(client):
    assert client.is_server_live()
    assert client.is_server_ready()
    assert client.get_server_metadata() == {
        "name": "gamserve",
        "version": __version__,
        "extensions": ["binary_tensor_data"],
    }


def test_a_model_is_ready_if_it_exists(client, mixed):
    assert client.is_model_ready(mixed)
    assert client.is_model_ready("mixed", "2")
    assert not client.is_model_ready("mixed", "3")
    assert not client.is_model_ready("absent")


def test_metadata_gives_each_column_a_datatype(client, mixed):
    metadata = client.get_model_metadata("mixed")
    assert (metadata["name"], metadata["versions"]) == ("mixed", ["1"])
    assert {each["name"]: each["datatype"] for each in metadata["inputs"]} == {
        "x": "FP64",
        "group": "BYTES",
        "flag": "BOOL",
        "day": "BYTES",
        "size": "FP64",
    }
    assert [each["name"] for each in client.get_model_metadata("mixed", "2")["inputs"]] == ["x"]


@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
@pytest.mark.parametrize("how", [{}, {"binary_data": False}])
def test_inference_agrees_with_predict(client, mixed, columns, predict, shape, how):
    result = client.infer("mixed", tensors(columns, shape, **how), request_id="7")
    expected, reply = predict(mixed, columns), result.get_response()
    assert names(result) == ["prediction"]
    assert result.as_numpy("prediction").tolist() == expected["prediction"]
    assert (reply["model_name"], reply["model_version"], reply["id"]) == ("mixed", "1", "7")
    assert reply["parameters"] == {"model": mixed, "extrapolated_rows": 1, "warnings": "[]"}


@pytest.mark.parametrize(
    ("name", "version"),
    [("mixed", "2"), ("mixed", "latest"), ("mixed@2", ""), ("mixed@latest", "")],
)
def test_a_version_is_chosen_either_way(client, mixed, columns, name, version):
    assert client.infer(name, tensors(columns), version).get_response()["model_version"] == "2"


@pytest.mark.parametrize(
    "dtype", ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", ml_dtypes.bfloat16, "U1"]
)
def test_any_datatype_can_spell_a_number_or_a_level(client, mixed, columns, predict, dtype):
    numbers = {"x": [1, 4, 7], "size": [3, 1, 2], "flag": [1, 0, 1]}
    typed = {name: np.array(values).astype(dtype) for name, values in numbers.items()}
    found = client.infer(mixed, tensors(columns | typed)).as_numpy("prediction")
    assert found.tolist() == predict(mixed, columns | numbers)["prediction"]


@pytest.mark.parametrize("binary", [True, False])
def test_ids_that_a_float_would_confuse_stay_apart(client, train, predict, binary):
    model, ids = train("y ~ factor(account)")["id"], [2**60 + 1, 2**60]
    found = client.infer(model, tensors({"account": ids}, binary_data=binary))
    expected = predict(model, {"account": list(map(str, ids))})["prediction"]
    assert found.as_numpy("prediction").tolist() == expected
    assert expected[0] != expected[1]


def test_outputs_come_as_asked_and_imply_their_options(client, mixed, columns, predict):
    asked = ["upper", "se", "extrapolated", "lower"]
    outputs = [InferRequestedOutput(name, binary_data=name != "se") for name in asked]
    result = client.infer(mixed, tensors(columns), outputs=outputs, parameters={"level": 0.8})
    expected = predict(mixed, columns, interval="confidence", level=0.8)
    assert names(result) == asked
    assert ["data" in result.get_output(name) for name in asked] == [False, True, False, False]
    assert result.as_numpy("extrapolated").tolist() == [False, False, True]
    for name in ("se", "lower", "upper"):
        assert result.as_numpy(name).tolist() == expected[name]


def test_parameters_are_the_options_of_predict(client, mixed, columns, predict):
    options = {"interval": "prediction", "extrapolation": "clamp", "contributions": True}
    result = client.infer(mixed, tensors(columns), parameters=options)
    expected = predict(mixed, columns, **options)
    for name in ("prediction", "se", "lower", "upper"):
        assert result.as_numpy(name).tolist() == expected[name]
    terms = json.loads(result.get_output("contributions")["parameters"]["terms"])
    effects = dict(zip(terms, result.as_numpy("contributions").T.tolist(), strict=True))
    assert effects == expected["contributions"]
    assert result.as_numpy("baseline").tolist() == [expected["baseline"]]


@pytest.mark.parametrize("binary", [True, False])
def test_a_missing_value_can_give_a_null_answer(client, train, predict, binary):
    model = train("I(y > 0) ~ x + group")["id"]
    given = tensors({"x": [1, np.nan, 2], "group": ["a", "a", ""]}, binary_data=binary)
    outputs = [InferRequestedOutput(name, binary) for name in ("prediction", "class")]
    result = client.infer(model, given, outputs=outputs, parameters={"on_missing": "null"})
    (chance,) = predict(model, {"x": [1], "group": ["a"]})["prediction"]
    likeliest = json.dumps(chance > 0.5)
    assert_array_equal(result.as_numpy("prediction"), [chance, np.nan, np.nan])
    classes = [likeliest.encode(), b"", b""] if binary else [likeliest, None, None]
    assert result.as_numpy("class").tolist() == classes
    warnings = json.loads(result.get_response()["parameters"]["warnings"])
    assert {each["column"]: each["rows"] for each in warnings} == {"x": [1], "group": [2]}


def test_a_multinomial_model_has_an_axis_of_classes(client, grades, columns, predict):
    result = client.infer(grades, tensors(columns), parameters={"contributions": True})
    expected = predict(grades, columns, contributions=True)
    classes = json.loads(result.get_output("prediction")["parameters"]["classes"])

    def by_class(array):
        return dict(zip(classes, array.T.tolist(), strict=True))

    assert by_class(result.as_numpy("prediction")) == expected["probabilities"]
    assert by_class(result.as_numpy("contributions")[:, 1]) == expected["contributions"]["group"]
    assert [text.decode() for text in result.as_numpy("class")] == expected["class"]


@pytest.mark.parametrize("rows", [0, 2])
@pytest.mark.parametrize(
    ("formula", "family"),
    [("y ~ 1", "gaussian"), ("flag ~ x", "binomial"), ("flag ~ x + group", "multinomial")],
)
def test_every_output_is_as_the_metadata_says(client, train, columns, formula, family, rows):
    model = train(formula, family=family)["id"]
    offered = client.get_model_metadata(model)["outputs"]
    given = tensors({name: np.array(values)[:rows] for name, values in columns.items()})
    outputs = [InferRequestedOutput(each["name"]) for each in offered]
    result = client.infer(model, given, outputs=outputs)
    for each in offered:
        array = result.as_numpy(each["name"])
        assert list(array.shape) == [rows if size < 0 else size for size in each["shape"]]
        assert np_to_triton_dtype(array.dtype) == each["datatype"]


def test_many_rows_agree_with_predict(client, line, predict):
    x = np.linspace(0.5, 9.5, 50_000)
    found = client.infer(line, tensors({"x": x})).as_numpy("prediction")
    assert found.tolist() == predict(line, {"x": x.tolist()})["prediction"]


@pytest.mark.parametrize(
    ("changes", "call", "status", "words"),
    [
        ({"group": ["a", "z", "a"]}, {}, "422", "'z'"),
        ({"x": [1, 2, np.inf]}, {}, "422", "'x', row 2: inf is infinite"),
        ({"size": [1, -np.inf, 2]}, {}, "422", "'size', row 1: -inf is infinite"),
        ({"day": [1.0, 2.0, 3.0]}, {}, "422", "'day', row 0: 1 is not a date"),
        ({}, {"model_version": "9"}, "404", "9"),
        ({}, {"sequence_id": 4}, "422", "parameters.sequence_id is not a known field"),
        ({}, {"parameters": {"level": 0.5}}, "422", "level has no effect"),
        ({}, {"outputs": [InferRequestedOutput("class")]}, "422", "no output 'class'"),
        ({}, {"request_compression_algorithm": "gzip"}, "415", "cannot be compressed"),
    ],
)
def test_the_client_raises_with_the_cause(client, mixed, columns, changes, call, status, words):
    with pytest.raises(InferenceServerException) as raised:
        client.infer("mixed", tensors(columns | changes), **call)
    assert raised.value.status() == status
    assert words in raised.value.message()
    assert raised.value.debug_details() is None
