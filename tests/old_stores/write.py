"""Keep a small store as this version writes it, with the answers that it gave.

Run `python -m tests.old_stores.write` for a release that changes a format. The archives of earlier
releases are never rewritten.
"""

import json
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from service import __version__
from storage.backup import back_up
from storage.store import Store
from tests.server import Server

FITS = [
    {"formula": "y ~ x + g + poly(z, 2) + x:g + flag + day"},
    {"formula": "y ~ cut(x, 3) + piecewise(z, knots=c(0.5), degree=1)"},
    {"formula": "y ~ bs(x, df=4) + ns(log(e), df=1:3)", "weights": "e"},
    {"formula": "y ~ fourier(x, period=1, harmonics=2) + wavelet(z, levels=2)"},
    {"formula": 'y ~ s(x, k=5, bs="cc", period=c(0, 1)) + s(z, k=5, bs="ps")', "select": True},
    {"formula": 'y ~ s(x, k=4, by=g) + s(z, k=5, shape="increasing")'},
    {"formula": 'y ~ te(x, z, k=3) + s(g, bs="re")'},
    {"formula": 'y ~ s(x, k=4) + s(day, bs="re")'},
    {"formula": "y ~ lo(x) + s(z, k=6, df=2)"},
    {
        "formula": "y ~ s(x, k=5) + month",
        "features": {"month": {"op": "calendar", "column": "day", "part": "month"}},
        "ar1": {"order_by": "day"},
    },
    {"formula": "flag ~ s(x, k=5)", "family": "binomial"},
    {"formula": "g ~ s(x, k=4)", "family": "multinomial"},
    {"formula": "count ~ s(x, k=5)", "family": "poisson", "exposure": "e"},
    {"formula": "count ~ x + offset(z)", "family": "quasipoisson"},
    {"formula": "count ~ s(x, k=5)", "family": "negative_binomial"},
    {"formula": "e ~ s(x, k=5)", "family": "gamma"},
    {"formula": "count ~ s(x, k=5)", "family": "tweedie"},
]


def simulate(rows: int) -> dict[str, list]:
    random = np.random.default_rng(0)
    x, z = random.random((2, rows))
    columns = {
        "x": x,
        "z": z,
        "e": random.gamma(5, np.exp(x) / 5),
        "g": random.choice(["a", "b", "c"], rows),
        "flag": random.random(rows) < x,
        "day": (np.datetime64("2024-01-01") + np.arange(rows)).astype(str),
        "count": random.negative_binomial(2, 2 / (2 + np.exp(1 + x))),
        "y": np.sin(6 * x) + z + random.normal(0, 0.3, rows),
    }
    return {name: values.tolist() for name, values in columns.items()}


def record(api) -> list[dict]:
    """Fit each model, and give some calls with the parts of their replies that must not change."""
    dataset = api.post("/datasets", json=simulate(210)).raise_for_status().json()["id"]
    rows = simulate(3) | {"x": [-0.2, 0.5, 1.2]}
    calls = []
    for fit in FITS:
        model = api.post("/models", json={"dataset": dataset, **fit}).raise_for_status().json()
        for action, body in [
            ("predict", {"data": rows, "interval": "confidence", "contributions": True}),
            ("evaluate", {"dataset": dataset}),
        ]:
            path = f"/models/{model['id']}/{action}"
            reply = api.post(path, json=body).raise_for_status().json()
            del reply["warnings"]
            calls.append({"path": path, "body": body, "reply": reply})
    return calls


def main() -> None:
    with tempfile.TemporaryDirectory() as name, Server(Path(name)) as server:
        calls, kept = record(server.api), Path(name, "kept")
        with closing(Store(server.data_dir)) as store:
            back_up(store, kept / "data")
        (kept / "calls.json").write_text(json.dumps(calls))
        print(shutil.make_archive(str(Path(__file__).with_name(__version__)), "zip", kept))


if __name__ == "__main__":
    main()
