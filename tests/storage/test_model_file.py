import io
import math

import joblib
import numpy as np
import pytest

from storage import model_file


def dumped(saved):
    content = io.BytesIO()
    joblib.dump(saved, content)
    return content.getvalue()


def test_every_value_comes_back_exactly_and_with_its_type():
    values = [0.1 + 0.2, 5e-324, -0.0, 3.0, 3, 2**70, True, None, "día", math.inf, math.nan]
    plain = {"values": values, "levels": {"$array": "a level with this very name"}}
    assert repr(model_file.decode(model_file.encode(plain))) == repr(plain)


@pytest.mark.parametrize(
    "array",
    [
        np.arange(6.0).reshape(2, 3),
        np.arange(6.0).reshape(2, 3).T,
        np.arange(24.0).reshape(4, 6).T[::2],
        np.array([2, 1], np.int32),
        np.array(1.5),
        np.empty((0, 3)),
    ],
)
def test_an_array_comes_back_in_its_place_and_fit_for_the_kernels(array):
    plain = {"blocks": [np.array([True] * 3), {"a": array}]}
    found = model_file.decode(model_file.encode(plain))["blocks"][1]["a"]
    np.testing.assert_array_equal(found, array, strict=True)
    assert np.isfortran(found) == np.isfortran(array)
    assert found.flags.behaved


def test_a_file_of_the_first_format_is_read():
    assert model_file.decode(dumped({"format_version": 1, "model": {"a": 1}})) == {"a": 1}


def test_a_file_of_a_later_format_is_refused():
    with pytest.raises(model_file.TooNewError):
        model_file.decode(dumped({"format_version": model_file.FORMAT_VERSION + 1}))
