"""A model's specification and statistics, in plain words."""

from typing import NamedTuple

from fitting import Model
from schemas.summary import TermSummary
from service.plots import words

_STATISTICS = {
    "deviance_explained": ("Deviance explained", "From 0 for a constant to 1 for a perfect fit"),
    "adjusted_r_squared": ("Adjusted R²", "Variance explained, allowing for the model's size"),
    "deviance": ("Deviance", "The lack of fit that is left"),
    "null_deviance": ("Null deviance", "The lack of fit of a constant"),
    "edf": ("Degrees of freedom", "How many free parameters the model amounts to"),
    "residual_df": ("Residual degrees of freedom", "The rows, less those parameters"),
    "scale": ("Scale", "The errors' variance, as a multiple of the family's own"),
    "theta": ("Theta", "The smaller it is, the more the counts vary"),
    "power": ("Power", "The variance grows as this power of the mean"),
    "rho": ("Rho", "The correlation of neighbouring errors"),
    "aic": ("AIC", "Lower is better, among models of the same rows"),
    "bic": ("BIC", "Likewise, with a heavier charge for size"),
}
_EVIDENCE = ((0.001, "very strong"), (0.01, "strong"), (0.05, "some"))


class Statistic(NamedTuple):
    name: str
    value: float
    meaning: str


def overview(model: Model) -> list[str]:
    summary, family = model.summary, model.asked.family or ""
    sentences = [
        f"This model predicts {words.outcome(model)}, taken as {model.family.about} "
        f"({family} family, {model.family.link_name} link).",
        f"It was fitted on {summary.rows_used:,} rows.",
    ]
    if (share := summary.statistics.deviance_explained) is not None:
        what = "variance" if family == "gaussian" else "deviance (a constant's lack of fit)"
        sentences.append(f"It explains {share:.1%} of the {what} in them.")
    if family == "gaussian" and not model.asked.weights and summary.statistics.scale:
        sentences.append(f"A typical error is {words.figure(summary.statistics.scale**0.5)}.")
    return sentences


def options(model: Model) -> list[str]:
    """What shapes the fit besides its formula."""
    spec = model.summary.spec
    sentences = [
        f"Only rows with {each.column} {each.op} {each.value} are used."
        for each in spec.where or ()
    ]
    for name, feature in (spec.features or {}).items():
        settings = feature.model_dump(exclude={"op", "column"})
        details = "".join(f", {key} {value}" for key, value in settings.items())
        sentences.append(f"{name} is derived from {feature.column} ({feature.op}{details}).")
    if spec.weights:
        sentences.append(f"Rows are weighted by {spec.weights}.")
    if spec.offset:
        sentences.append(f"{spec.offset} is added to the terms as it stands.")
    if spec.exposure:
        sentences.append(f"The mean is proportional to the exposure, {spec.exposure}.")
    if spec.select:
        sentences.append("Smoothing may remove a term altogether.")
    if spec.ar1:
        within = f", within each {spec.ar1.group}" if spec.ar1.group else ""
        sentences.append(f"Each error follows the one before in {spec.ar1.order_by}{within}.")
    return sentences


def statistics(model: Model) -> list[Statistic]:
    return [
        Statistic(name, value, meaning)
        for field, (name, meaning) in _STATISTICS.items()
        if (value := getattr(model.summary.statistics, field)) is not None
    ]


def reading(model: Model) -> str:
    """How to read an effect."""
    scale = words.link_scale(model)
    text = f"The terms' effects add up. Each is in units of {scale}, with the other terms fixed."
    if model.family.link.is_log:
        what = "mean" if model.family.link_name == "log" else "odds"
        text += f" A rise of 0.1 multiplies the {what} by about 1.1, and a rise of 0.7 by about 2."
    return text


def term(summary: TermSummary, about: str) -> list[str]:
    edf = f"{summary.edf:.1f}".removesuffix(".0")
    sentences = [f"{about}, with {edf} degree{'s' * (edf != '1')} of freedom."]
    if chosen := summary.selection:
        sentences.append(
            f"Cross-validation chose {chosen.field} = {words.level(chosen.chosen)} from "
            f"{len(chosen.candidates)} candidates, which its test does not allow for."
        )
    if (p := summary.p_value) is None:
        return [*sentences, "It cannot be tested."]
    strength = next((word for limit, word in _EVIDENCE if p < limit), "no clear")
    relation = "" if p < _EVIDENCE[0][0] else "= "
    test = f"p {relation}{p_value(p)}".replace(" ", "\N{NO-BREAK SPACE}")
    return [*sentences, f"There is {strength} evidence that it matters ({test})."]


def p_value(p: float | None) -> str:
    if p is None:
        return "undefined"
    return "< 0.001" if p < 0.001 else f"{p:.3f}"
