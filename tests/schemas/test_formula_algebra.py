"""Crossed terms expand and are ordered as by R's `terms`."""

import re

import pytest

from schemas.datasets import ColumnInfo
from schemas.errors import InputError
from schemas.models import FitRequest


def terms(right, names="yabcd"):
    columns = [ColumnInfo(name=name, type="number", missing=0) for name in names]
    return FitRequest(dataset="d", formula=f"y ~ {right}").to_spec(columns).terms


@pytest.mark.parametrize(
    ("written", "labels"),
    [
        ("a:b", "a:b"),
        ("a*b + c", "a b c a:b"),
        ("a*b*c", "a b c a:b a:c b:c a:b:c"),
        ("a:b + b:a + a:a", "a a:b"),
        ("b + a:b", "b b:a"),
        ("(a + b):(c + d)", "a:c a:d b:c b:d"),
        ("(a + b + c)^2 - b:a", "a b c a:c b:c"),
        ("(a + b)^1000000", "a b a:b"),
        (".^2", "a b c d a:b a:c a:d b:c b:d c:d"),
        ("a/b", "a a:b"),
        ("(a + b)/c", "a b a:b:c"),
        ("a/b/c", "a a:b a:b:c"),
        ("a*b - a", "b a:b"),
    ],
)
def test_terms_come_in_r_s_order(written, labels):
    assert [":".join(term.reads) for term in terms(written)] == labels.split()


def test_an_interaction_multiplies_the_terms_as_written():
    first, second, both = terms("ns(log(a), 3) * factor(b)")
    assert (both.type, both.terms) == ("interaction", [first, second])
    assert both.reads == ("log(a)", "b")


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("c + s(a)*b", "'s(a)*b': an interaction multiplies unpenalized terms"),
        ("b:lo(a)", "the local term on 'a'"),
        ("ns(a, df=2:4):b", "one value, not candidates"),
        ("a:poly(a, 2)", "different columns"),
        ("a + a^2", "Write a power as I(x^2)"),
        ("(a + b)^0.5", "order of the interactions"),
        ("a:1", "no term here"),
        ("a*b - a:c", "no such term to remove"),
    ],
)
def test_a_product_that_cannot_be_fitted_is_refused(written, words):
    with pytest.raises(InputError, match=re.escape(words)):
        terms(written)


def test_an_expansion_is_stopped_before_it_explodes():
    with pytest.raises(InputError, match="products"):
        terms(".^30", ["y", *(f"x{index}" for index in range(30))])
