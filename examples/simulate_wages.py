"""Write `wages.csv`, the simulated data of the README: python examples/simulate_wages.py"""

import csv
from pathlib import Path

import numpy as np

ROWS = 400
PREMIUMS = {"school": 0.0, "college": 18.0, "graduate": 42.0}


def main() -> None:
    random = np.random.default_rng(7)
    year = random.integers(2015, 2025, ROWS)
    age = random.integers(18, 71, ROWS)
    education = random.choice(list(PREMIUMS), ROWS, p=[0.45, 0.35, 0.2])
    career = 48 * (1 - np.exp(-(age - 18) / 9)) - 0.05 * np.maximum(age - 50, 0) ** 2
    premium = np.array([PREMIUMS[level] for level in education])
    wage = 52 + 1.4 * (year - 2015) + career + premium + random.normal(0, 11, ROWS)

    with Path(__file__).with_name("wages.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["year", "age", "education", "wage"])
        writer.writerows(zip(year, age, education, wage.round(2), strict=True))


if __name__ == "__main__":
    main()
