"""Boston house values: natural splines on four columns, beside a linear model on all 13.

The data are `Boston` from the R package MASS (Venables and Ripley), after Harrison and Rubinfeld.
"""

from printing import print_curve, print_rows, print_terms
from session import Session, service_url

CURVED = ["crim", "indus", "rm", "lstat"]


def main() -> None:
    session = Session(service_url(__doc__))
    split = session.split(session.upload("MASS", "Boston"), test=0.3, seed=0)
    dataset = split["train"]
    print(f"{split['train_rows']} rows to fit on, and {split['test_rows']} to test on")

    linear = session.fit(dataset=dataset, formula="medv ~ .")
    fields = ("name", "estimate", "se", "statistic", "p_value")
    print_rows("Linear model on all 13 columns", linear["coefficients"], *fields)

    terms = [{"type": "natural_spline", "column": column, "n_knots": 5} for column in CURVED]
    splines = session.fit(dataset=dataset, response="medv", terms=terms)
    print_terms("Natural splines of 5 knots", splines)

    models = {"linear": linear, "splines": splines}
    rows = [{"model": name, **model["statistics"]} for name, model in models.items()]
    print_rows("On the training set", rows, "model", "edf", "r_squared", "aic", "bic")
    rows = [
        session.evaluate(model, dataset=split["test"]) | {"model": name}
        for name, model in models.items()
    ]
    print_rows("On the test set", rows, "model", "rows", "r_squared", "rmse", "mae")

    at = {"lstat": [2, 5, 10, 15, 20, 25, 30, 35]}
    curve = session.partial_effect(splines, term="lstat", kind="prediction", at=at)
    held = ", ".join(f"{column} = {value:.3g}" for column, value in curve["held"].items())
    print_curve(f"Median value in $1000s along lstat, at {held}", curve)


if __name__ == "__main__":
    main()
