"""Fits of awkward tables, each beside the plain one of its size, to show what a shape costs."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from benchmarks.bench import Options, fresh_bench, seconds_of
from benchmarks.serving import Comparison
from benchmarks.tables import gu_wahba, in_groups

INPUTS = pl.col("^x.*$")


def smooths(count: int = 4, k: str = ", k=20") -> str:
    return "y ~ " + " + ".join(f"s(x{index}{k})" for index in range(count))


def _gappy(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(x0=pl.when(pl.col("x3") > 0.1).then("x0"))


def _unused(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(**{f"z{index}": pl.col("x0") + index for index in range(500)})


def _rare(table: pl.DataFrame) -> pl.DataFrame:
    draws = np.random.default_rng(2).random(table.height)
    return table.with_columns(y=pl.col("y") * (draws < 0.002))


Change = Callable[[pl.DataFrame], pl.DataFrame]

CASES: dict[str, tuple[int, str, Change, str]] = {
    "sorted rows": (10**6, "gaussian", lambda table: table.sort("x0"), smooths()),
    "skewed columns": (10**6, "gaussian", lambda t: t.with_columns((INPUTS * 12).exp()), smooths()),
    "30 values a column": (
        10**6,
        "gaussian",
        lambda t: t.with_columns((INPUTS * 29).round()),
        smooths(),
    ),
    "a tenth missing": (10**6, "gaussian", _gappy, smooths()),
    "default k": (10**6, "gaussian", pl.DataFrame.clone, smooths(k="")),
    "default k, logistic": (10**6, "binomial", pl.DataFrame.clone, smooths(k="")),
    "one event in 1,000": (10**6, "binomial", _rare, smooths()),
    "500 unused columns": (10**5, "gaussian", _unused, smooths()),
    "50 smooths": (10**5, "gaussian", lambda table: gu_wahba(table.height, 50), smooths(50)),
    "a factor of 1,000 levels": (
        10**5,
        "gaussian",
        lambda table: in_groups(table.height, 1_000, "gaussian"),
        smooths() + " + g",
    ),
}


def awkward(options: Options, rows: int, family: str, change: Change, formula: str) -> Comparison:
    table = gu_wahba(min(rows, options.max_rows), family=family)
    with fresh_bench() as bench:
        plain, ours = (
            min(seconds_of(bench.fit, dataset, {"formula": asked}) for _ in range(options.repeats))
            for dataset, asked in [
                (bench.upload(table), smooths()),
                (bench.upload(change(table)), formula),
            ]
        )
    return Comparison(
        f"{ours:.3g} s for {table.height:,} rows",
        f"four smooths of k = 20, on the plain table: {plain:.3g} s",
        f"{ours / plain:.1f} times its time",
    )


def many_models(options: Options) -> Comparison:
    table, row = gu_wahba(10), {"data": [{"x0": 0.5}]}

    def cycle() -> float:
        start = seconds_of(bench.fit, dataset, request)
        start += seconds_of(bench.post, "/models/many@latest/predict", json=row)
        return start + seconds_of(bench.server.api.get, "/models?name=many&limit=10")

    with fresh_bench() as bench:
        dataset, request = bench.upload(table), {"formula": "y ~ x0", "name": "many"}
        first = min(cycle() for _ in range(30))
        for _ in range(count := min(10_000, options.max_rows)):
            bench.fit(dataset, request)
        last = min(cycle() for _ in range(30))
    return Comparison(
        f"{1000 * last:.1f} ms to fit, predict and list, among {count:,} models",
        f"among 30: {1000 * first:.1f} ms",
        f"{last / first:.1f} times its time",
    )


ROWS: dict[str, Callable[[Options], Comparison]] = {
    **{
        f"awkward: {name}": partial(
            awkward, rows=rows, family=family, change=change, formula=formula
        )
        for name, (rows, family, change, formula) in CASES.items()
    },
    "many stored models": many_models,
}
