"""Fitting versions of a name, and asking which one answers."""

ROWS = {"x": [1, 2, 3, 4, 5], "y": [1.1, 1.9, 3.2, 3.9, 5.1]}
ONE_ROW = {"data": [{"x": 2}]}


def release(api, name, formula="y ~ x", **options):
    reply = api.post("/models", json={"data": ROWS, "formula": formula, "name": name}, **options)
    return reply.raise_for_status().json()


def answerer(api, reference, **options):
    reply = api.post(f"/models/{reference}/predict", json=ONE_ROW, **options)
    return reply.raise_for_status().json()["model"]
