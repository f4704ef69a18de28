"""The Wage GAM of An Introduction to Statistical Learning, and its twin for high earners.

The data are `Wage` from the R package ISLR (James, Witten, Hastie and Tibshirani).
"""

from printing import print_curve, print_table, print_terms
from session import Session, service_url

TERMS = "ns(year, 4) + s(age) + education"
WORKERS = {
    "year": [2008, 2008, 2008],
    "age": [25, 45, 45],
    "education": ["2. HS Grad", "1. < HS Grad", "5. Advanced Degree"],
}


def main() -> None:
    session = Session(service_url(__doc__))
    dataset = session.upload("ISLR", "Wage")

    wage = session.fit(dataset=dataset, formula=f"wage ~ {TERMS}")
    print_terms(f"wage ~ {TERMS}", wage)
    print(f"  R-squared {wage['statistics']['r_squared']:.3f} on {wage['rows_used']} rows")
    print_curve("Effect of year on wage", session.partial_effect(wage, term="year", grid=7))
    ages = {"age": [20, 30, 40, 50, 60, 70, 80]}
    print_curve("Effect of age on wage", session.partial_effect(wage, term="age", at=ages))
    print_curve("Effect of education on wage", session.partial_effect(wage, term="education"))
    reply = session.predict(wage, data=WORKERS, interval="prediction")
    answers = {field: reply[field] for field in ("prediction", "lower", "upper")}
    print_table("Wages, with 95% prediction intervals", WORKERS | answers)

    # Nobody without a diploma earns over 250. The service warns, and keeps that interval usable.
    high = session.fit(dataset=dataset, formula=f"I(wage > 250) ~ {TERMS}")
    print_terms(f"I(wage > 250) ~ {TERMS}", high)
    print_curve("Effect of age on the log-odds", session.partial_effect(high, term="age", at=ages))
    reply = session.predict(high, data=WORKERS, interval="confidence")
    answers = {field: reply[field] for field in ("prediction", "lower", "upper")}
    print_table("Chances of earning over 250, with 95% confidence intervals", WORKERS | answers)


if __name__ == "__main__":
    main()
