"""Motor insurance: claims per year of cover, with a monotone term and a table of relativities.

The policies are simulated, so each estimate is printed beside the truth.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from printing import print_rows, print_table, print_terms
from session import Reply, Session, service_url

POLICIES = 40_000
AREAS = {"country": 1.0, "town": 1.25, "city": 1.6}
FORMULA = 'claims ~ s(age, k=10) + s(claim_free, k=8, shape="decreasing") + area'


def age_risk(age: ArrayLike) -> NDArray[np.float64]:
    years = np.asarray(age, float)
    return 1 + 1.5 * np.exp(-(years - 18) / 6) + 0.4 * (np.maximum(years - 60, 0) / 25) ** 2


def record_risk(claim_free: ArrayLike) -> NDArray[np.float64]:
    return 0.55 + 0.45 * np.exp(-np.asarray(claim_free, float) / 3)


def simulate() -> dict[str, list[object]]:
    random = np.random.default_rng(11)
    age = random.integers(18, 86, POLICIES)
    claim_free = np.minimum(random.integers(0, 16, POLICIES), age - 18)
    area = random.choice(list(AREAS), POLICIES)
    years = np.minimum(random.uniform(0.05, 1.6, POLICIES), 1).round(3)
    rate = 0.25 * age_risk(age) * record_risk(claim_free) * [AREAS[name] for name in area]
    # Drivers differ in ways that no column shows, which makes the counts negative binomial.
    claims = random.poisson(years * rate * random.gamma(0.6, 1 / 0.6, POLICIES))
    columns = {"age": age, "claim_free": claim_free, "area": area, "years": years, "claims": claims}
    return {name: values.tolist() for name, values in columns.items()}


def print_relativities(title: str, curve: Reply, truth: ArrayLike) -> None:
    ratios = {field: curve[field] for field in ("ratio", "ratio_lower", "ratio_upper")}
    print_table(title, curve["at"] | ratios | {"truth": np.asarray(truth).tolist()})


def main() -> None:
    session = Session(service_url(__doc__))
    split = session.split(session.post("/datasets", json=simulate())["id"], test=0.25)

    models, rows = {}, []
    for family in ("poisson", "negative_binomial"):
        model = models[family] = session.fit(
            dataset=split["train"], formula=FORMULA, family=family, exposure="years"
        )
        print_terms(f"{family}: {FORMULA}", model)
        rows.append({"family": family, "theta": None, **model["statistics"]})
    print_rows("Which family?", rows, "family", "theta", "edf", "aic")
    tariff = models["negative_binomial"]

    curve = session.partial_effect(tariff, term="area", relative_to="country")
    print_relativities("Relativities by area", curve, [AREAS[name] for name in curve["at"]["area"]])
    for term, risk, base, points in (
        ("age", age_risk, 45, [18, 21, 25, 30, 45, 60, 75, 85]),
        ("claim_free", record_risk, 0, [0, 1, 2, 4, 6, 10, 15]),
    ):
        curve = session.partial_effect(tariff, term=term, relative_to=base, at={term: points})
        print_relativities(f"Relativities by {term}", curve, risk(points) / risk(base))

    tenths = session.diagnostics(tariff)["calibration"]
    print_rows("Claims per policy, by tenth of risk", tenths, "predicted", "observed", "se")
    scores = session.evaluate(tariff, dataset=split["test"], by="area")["by"]
    print_rows("On the test set", scores, "level", "rows", "mean_deviance")

    quotes = {"age": [19, 45], "claim_free": [1, 12], "area": ["city", "country"], "years": [1, 1]}
    reply = session.predict(tariff, data=quotes, interval="confidence")
    expected = {field: reply[field] for field in ("prediction", "lower", "upper")}
    print_table("Claims expected in a year of cover", quotes | expected)


if __name__ == "__main__":
    main()
