"""The textbook's features, each beside the R call that does the same."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from benchmarks.bench import Bench

Request = tuple[str, dict[str, Any]]


@dataclass(frozen=True)
class Task:
    label: str
    prepare: Callable[[Bench, str], Request]
    """Does the untimed work on a dataset, and gives the path and the body to time."""
    r_call: str
    """It sees the table as `data`."""
    r_setup: str = ""
    package: str = "stats"
    family: str = "gaussian"
    saves: bool = False
    rows: int = 0

    @property
    def name(self) -> str:
        return f"textbook: {self.label}, {self.rows:,} rows"


def fit(
    label: str, formula: str, r_call: str, where: list[Any] | None = None, **fields: Any
) -> Task:
    """`{formula}` in `r_call` stands for our formula."""

    def prepare(_: Bench, dataset: str) -> Request:
        return "/models", {"dataset": dataset, "formula": formula, "where": where}

    return Task(label, prepare, r_call.replace("{formula}", formula), saves=True, **fields)


def on_model(label: str, action: str, body: dict[str, Any], r_call: str, **fields: Any) -> Task:
    """A call on a fit of `SPLINES`, which R has as `model`."""

    def prepare(bench: Bench, dataset: str) -> Request:
        model = bench.fit(dataset, {"formula": SPLINES})
        rows = {"dataset": dataset} if action == "evaluate" else {}
        return f"/models/{model['id']}/{action}", body | rows

    setup = f"model <- glm({SPLINES}, {fields.get('family', 'gaussian')}, data)"
    return Task(label, prepare, r_call, setup, **fields)


def _comparison(bench: Bench, dataset: str) -> Request:
    models = [bench.fit(dataset, {"formula": f"y ~ poly(x2, {d}) + g"}) for d in range(1, 6)]
    return "/comparisons", {"models": [model["id"] for model in models]}


SPLINES = "y ~ ns(x0, 4) + ns(x2, 8) + g"
SMOOTHERS = "y ~ s(x0, 4) + s(x2, 8) + g"
LOCAL = "y ~ s(x0, 4) + lo(x2, span=0.3) + g"
SMOOTH = 's(x2, bs="cr", k=10)'
LOGISTIC = {"family": "binomial"}

_EACH = [
    fit("interactions", "y ~ ns(x2, 6) * g + x0 * x1", "lm({formula}, data)"),
    fit(
        "fourier",
        "y ~ fourier(x2, period=1, harmonics=5)",
        "{angle <- outer(2 * pi * data$x2, 1:5); lm(y ~ sin(angle) + cos(angle), data)}",
    ),
    fit("Haar wavelets", "y ~ wavelet(x2, levels=5)", "lm(y ~ cut(x2, 32), data)"),
    fit(
        "features and a filter",
        "y ~ ns(log(x2), 6) + sqrt(x0) + I(x1^2)",
        "lm({formula}, data, subset=x3 > 0.2)",
        where=[{"column": "x3", "op": ">", "value": 0.2}],
    ),
    fit("smoothing spline", "y ~ s(x2, 8)", "smooth.spline(data$x2, data$y, df=9)"),
    fit("smoothing splines", SMOOTHERS, "gam({formula}, gaussian, data)", package="gam"),
    fit(
        "logistic smoothing splines",
        SMOOTHERS,
        "gam({formula}, binomial, data)",
        package="gam",
        **LOGISTIC,
    ),
    fit(
        "local regression",
        "y ~ lo(x2, span=0.3, degree=2)",
        'loess(y ~ x2, data, span=0.3, trace.hat="approximate")',
    ),
    fit("local beside others", LOCAL, "gam({formula}, gaussian, data)", package="gam"),
    fit("logistic local", LOCAL, "gam({formula}, binomial, data)", package="gam", **LOGISTIC),
    fit(
        "multinomial",
        SPLINES,
        "multinom({formula}, data, trace=FALSE)",
        package="nnet",
        family="multinomial",
    ),
    fit(
        "multinomial smooth",
        f"y ~ {SMOOTH}",
        f'gam(list(as.integer(y) - 1 ~ {SMOOTH}, ~ {SMOOTH}), multinom(2), data, method="REML")',
        package="mgcv",
        family="multinomial",
    ),
    fit(
        "search of ten df",
        'y ~ ns(x2, df="auto")',
        "for (df in 1:10) cv.glm(data, glm(y ~ ns(x2, df), gaussian, data), K=10)",
        package="boot",
    ),
    on_model("cross-validate", "cross-validate", {}, "cv.glm(data, model, K=10)", package="boot"),
    on_model(
        "logistic cross-validate",
        "cross-validate",
        {},
        "cv.glm(data, model, K=10)",
        package="boot",
        **LOGISTIC,
    ),
    on_model(
        "leave one out",
        "cross-validate",
        {"folds": "loo"},
        "mean((residuals(model) / (1 - hatvalues(model)))^2)",
    ),
    on_model(
        "evaluate",
        "evaluate",
        {"by": "g"},
        "{e <- data$y - predict(model, data); c(mean(abs(e)), tapply(e^2, data$g, mean))}",
    ),
    on_model(
        "evaluate a classifier",
        "evaluate",
        {},
        '{p <- predict(model, data, type="response"); hit <- data$y == 1;'
        " c(mean((p - hit)^2), mean(dbinom(hit, 1, p, log=TRUE)), mean(rank(p)[hit]))}",
        **LOGISTIC,
    ),
    on_model(
        "odds ratios",
        "partial-effect",
        {"term": "x2", "relative_to": 0.5},
        'predict(model, transform(data[1:100, ], x2=1:100 / 101), type="terms", se.fit=TRUE)',
        **LOGISTIC,
    ),
    on_model("basis", "basis", {"term": "x2"}, "predict(model$model[[3]], 1:100 / 101)"),
    Task(
        "comparison of five",
        _comparison,
        "do.call(anova, models)",
        "models <- lapply(1:5, function(d) lm(y ~ poly(x2, d) + g, data))",
    ),
    Task(
        "split",
        lambda _, dataset: (f"/datasets/{dataset}/split", {"test": 0.3}),
        "{test <- sample(nrow(data), 0.3 * nrow(data)); list(data[-test, ], data[test, ])}",
        saves=True,
    ),
]

TASKS = [replace(task, rows=rows) for task in _EACH for rows in (3_000, 100_000)]
