"""Splits of tables that are several stretches long."""

import numpy as np
import pytest

from fitting import held_out
from schemas.errors import TooLargeError
from schemas.split import SplitRequest
from schemas.table import Column

ROWS = 600_000
RANDOM = np.random.default_rng(0)
SPREAD = RANDOM.normal(size=ROWS)


def split(x, memory=2**30, **fields):
    return held_out(SplitRequest(test=0.3, **fields), {"x": Column("number", x)}, ROWS, memory)


@pytest.mark.parametrize("x", [SPREAD, SPREAD.round(1), -np.abs(SPREAD.round())])
def test_the_last_rows_are_as_near_their_share_as_ties_allow(x):
    values, counts = np.unique(x, return_counts=True)
    edge = values[np.abs(ROWS - counts.cumsum()[:-1] - 0.3 * ROWS).argmin()]
    assert np.array_equal(split(x, order_by="x"), x > edge)


def test_groups_stay_whole_and_are_drawn_from_all_over():
    x = np.arange(ROWS) % 100_000.0
    held = split(x, group="x").reshape(6, -1)
    assert (held == held[0]).all()
    assert held.sum() == 0.3 * ROWS
    assert np.abs(held[0].reshape(10, -1).mean(axis=1) - 0.3).max() < 0.02


def test_each_stratum_is_within_a_row_of_its_share():
    x = np.where(SPREAD > 2, np.nan, SPREAD.round(3))
    held, (_, strata) = split(x, stratify="x"), np.unique(x, return_inverse=True)
    assert held.sum() == 0.3 * ROWS
    assert np.abs(np.bincount(strata, held - 0.3)).max() < 1
    assert np.abs(held.reshape(10, -1).mean(axis=1) - 0.3).max() < 0.01


def test_strata_that_would_not_fit_are_refused():
    with pytest.raises(TooLargeError, match="'x'"):
        split(SPREAD, 2**24, stratify="x")
