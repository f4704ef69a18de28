"""Simulated rows, and models of them."""

import numpy as np
import polars as pl

FORMULA = "y ~ s(a) + s(b) + s(c) + s(d)"
LOGISTIC = "I(y > 1) ~ s(a) + s(b) + s(c) + s(d)"
ONE_ROW = {"data": [{"a": 0.1, "b": 0.4, "c": 0.6, "d": 0.9}], "interval": "confidence"}


def csv(rows: int, seed: int) -> bytes:
    random = np.random.default_rng(seed)
    a, b, c, d = random.random((4, rows))
    y = np.sin(6 * a) + b**2 + np.exp(-3 * c) + random.normal(0, 0.5, rows)
    table = pl.DataFrame({"a": a, "b": b, "c": c, "d": d, "y": y})
    return table.write_csv(float_precision=6).encode()
