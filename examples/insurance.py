"""Motor insurance: claims per year of cover, with a monotone term and a table of relativities.

The policies are simulated, so each estimate is printed beside the truth.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from printing import show

from gamserve_client import Client, Curve

POLICIES = 40_000
AREAS = {"country": 1.0, "town": 1.25, "city": 1.6}
FORMULA = 'claims ~ s(age, k=10) + s(claim_free, k=8, shape="decreasing") + area'


def age_risk(age: ArrayLike) -> NDArray[np.float64]:
    years = np.asarray(age, float)
    return 1 + 1.5 * np.exp(-(years - 18) / 6) + 0.4 * (np.maximum(years - 60, 0) / 25) ** 2


def record_risk(claim_free: ArrayLike) -> NDArray[np.float64]:
    return 0.55 + 0.45 * np.exp(-np.asarray(claim_free, float) / 3)


def simulate() -> pd.DataFrame:
    random = np.random.default_rng(11)
    age = random.integers(18, 86, POLICIES)
    claim_free = np.minimum(random.integers(0, 16, POLICIES), age - 18)
    area = random.choice(list(AREAS), POLICIES)
    years = np.minimum(random.uniform(0.05, 1.6, POLICIES), 1).round(3)
    rate = 0.25 * age_risk(age) * record_risk(claim_free) * [AREAS[name] for name in area]
    # Drivers differ in ways that no column shows, which makes the counts negative binomial.
    claims = random.poisson(years * rate * random.gamma(0.6, 1 / 0.6, POLICIES))
    columns = {"age": age, "claim_free": claim_free, "area": area, "years": years, "claims": claims}
    return pd.DataFrame(columns)


def show_relativities(term: str, curve: Curve, truth: ArrayLike) -> None:
    columns = (term, "ratio", "ratio_lower", "ratio_upper", "truth")
    show(f"Relativities by {term}", curve.columns | {"truth": truth}, *columns)


def main() -> None:
    client = Client()
    train, test = client.split(client.upload(simulate()), test=0.25)

    poisson = client.fit(train, FORMULA, family="poisson", exposure="years")
    tariff = client.fit(train, FORMULA, family="negative_binomial", exposure="years")
    print(f"{poisson}\n\n{tariff}")

    curve = tariff.partial_effect("area", relative_to="country")
    show_relativities("area", curve, [AREAS[name] for name in curve["at"]["area"]])
    for term, risk, base, points in (
        ("age", age_risk, 45, [18, 21, 25, 30, 45, 60, 75, 85]),
        ("claim_free", record_risk, 0, [0, 1, 2, 4, 6, 10, 15]),
    ):
        curve = tariff.partial_effect(term, at={term: points}, relative_to=base)
        show_relativities(term, curve, risk(points) / risk(base))

    tenths = tariff.diagnostics()["calibration"]
    show("Claims per policy, by tenth of risk", tenths, "predicted", "observed", "se")
    scores = tariff.evaluate(test, by="area")["by"]
    show("On the test set", scores, "level", "rows", "mean_deviance")

    quotes = pd.DataFrame(
        {"age": [19, 45], "claim_free": [1, 12], "area": ["city", "country"], "years": 1}
    )
    expected = tariff.predict(quotes, interval="confidence")
    show("Claims expected in a year of cover", quotes.join(expected))


if __name__ == "__main__":
    main()
