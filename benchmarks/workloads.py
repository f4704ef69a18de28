"""The fits that are timed, each beside the R call that does the same."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from benchmarks.tables import gu_wahba, in_groups


@dataclass(frozen=True)
class Workload:
    """R's calls see the table as `data`, and must give a model that `predict` takes."""

    label: str
    rows: int
    table: Callable[[int], pl.DataFrame]
    request: dict[str, Any]
    """The body of `POST /models`, without the dataset."""
    r_call: str
    """The call to time. If it mentions `threads`, R is credited with its best thread count."""
    exact_call: str | None = None
    """Where `r_call` approximates, the call that settles a disagreement. `knots` are ours."""

    @property
    def name(self) -> str:
        return f"{self.label}, {self.rows:,} rows"


def smooths(rows: int, count: int, family: str) -> Workload:
    formula = "y ~ " + " + ".join(f's(x{index}, bs="cr", k=20)' for index in range(count))
    model = f"{formula}, {family}, data"
    return Workload(
        f"{count} smooths, {family}",
        rows,
        partial(gu_wahba, columns=count, family=family),
        {"formula": formula},
        f"bam({model}, discrete=TRUE, nthreads=threads)",
        # bam strays from the Laplace criterion on small binary data; gam is too slow on large.
        # With method="REML", bam would stop early on many rows, whatever its control.
        f'gam({model}, method="REML", knots=knots)'
        if rows <= 10_000
        else f'bam({model}, method="fREML", knots=knots)',
    )


def groups(rows: int, levels: int, family: str) -> Workload:
    four = smooths(rows, 4, family)
    formula = four.request["formula"] + ' + s(g, bs="re")'
    return Workload(
        f"{levels:,} groups, {family}",
        rows,
        partial(in_groups, levels=levels, family=family),
        {"formula": formula},
        f"bam({formula}, {family}, data, discrete=TRUE)",
    )


def feature(
    label: str,
    formula: str,
    r_call: str,
    table: Callable[[int], pl.DataFrame] = gu_wahba,
    sizes: tuple[int, ...] = (3_000, 100_000),
) -> list[Workload]:
    """`{formula}` in `r_call` stands for our formula."""
    call = r_call.replace("{formula}", formula)
    return [Workload(label, rows, table, {"formula": formula}, call) for rows in sizes]


WORKLOADS = [
    *(
        smooths(rows, count, family)
        for rows, count in [(3_000, 4), (100_000, 4), (1_000_000, 4), (1_000_000, 10)]
        for family in ("gaussian", "binomial")
    ),
    groups(200_000, 2_000, "gaussian"),
    *feature("splines", "y ~ ns(x0, 5) + bs(x1, df=6) + ns(x2, 12) + x3", "lm({formula}, data)"),
    *feature(
        "logistic polynomials",
        "y ~ poly(x0, 4) + poly(x1, 3) + poly(x2, 8)",
        "glm({formula}, binomial, data)",
        partial(gu_wahba, family="binomial"),
    ),
]
