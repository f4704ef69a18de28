"""A spec and a table in, a fitted model out."""

from collections.abc import Sequence

from fitting.choosing.choice import Budget, Chosen, choose
from fitting.choosing.sample import Sample
from fitting.crew import Crew, computing
from fitting.data.features import raw_sources
from fitting.data.training import gather
from fitting.inference.cautions import cautions
from fitting.inference.coefficients import coefficient_table
from fitting.inference.flexibility import comparison_df, smoothness_df, smoothness_error
from fitting.inference.summary import statistics, term_summaries
from fitting.model import Model, Observed
from fitting.response import read_outcome
from fitting.variables import describe_inputs, describe_variables
from schemas import terms as specs
from schemas.base import Notice
from schemas.errors import InputError
from schemas.folds import Folds
from schemas.limits import Limits
from schemas.sizes import check_sizes
from schemas.spec import Spec
from schemas.summary import MOST_LISTED, FitSummary
from schemas.table import LazyTable


def fit(spec: Spec, table: LazyTable, limits: Limits, crew: Crew) -> Model:
    if spec.cv and not any(term.open_fields for term in spec.terms):
        raise InputError(
            "unsupported", 'cv has no effect unless a term has candidates or "auto". Remove it.'
        )
    check_sizes(spec, limits)
    spec = spec.model_copy(update={"terms": _named(_with_main_effects(spec, table))})
    with computing():
        sample = take_sample(spec, table, limits, crew)
        chosen = choose(spec.terms, sample, spec.cv or Folds(), Budget(limits.max_fits))
        return _freeze(chosen, sample)


def take_sample(
    spec: Spec, table: LazyTable, limits: Limits, crew: Crew, also: Sequence[str] = ()
) -> Sample:
    """The rows that a spec uses, with its response and any columns that are needed `also`."""
    training = gather(spec, table, limits, crew, [*also, *(spec.cv.reads if spec.cv else ())])
    return Sample(training, read_outcome(spec, training))


def _with_main_effects(spec: Spec, table: LazyTable) -> list[specs.Term]:
    """Each level's curve is centred, so a smooth by a category needs that category's own term."""
    features = spec.features or {}
    have = {term.column for term in spec.terms if isinstance(term, specs.Factor)}
    wanted = dict.fromkeys(
        t.by for t in spec.terms if isinstance(t, specs.Smooth) and t.by and t.by not in have
    )

    def is_category(name: str) -> bool:
        return features[name].op == "map" if name in features else bool(table[name].levels)

    return [*spec.terms, *(specs.Factor(column=name) for name in wanted if is_category(name))]


def _named(terms: Sequence[specs.Term]) -> list[specs.Term]:
    taken: set[str] = set()
    for name in (term.name for term in terms if term.name):
        if name in taken:
            raise InputError("duplicate_name", f"Two terms are named {name!r}. Rename one.")
        taken.add(name)
    named = []
    for term in terms:
        name = stem = term.name or ":".join(term.reads)
        repeat = 1
        while term.name is None and name in taken:
            repeat += 1
            name = f"{stem}_{repeat}"
        taken.add(name)
        named.append(term.model_copy(update={"name": name}))
    return named


def _freeze(chosen: Chosen, sample: Sample) -> Model:
    found, training, outcome = chosen.estimate, sample.training, sample.outcome
    asked, classes = outcome.spec, outcome.coding.classes
    features, response = asked.features or {}, asked.outcome.column
    variables = describe_variables(found.terms, training, asked.offsets)
    smoothness, series = smoothness_df(found), found.problem.series
    resolved: dict[str, object] = {"terms": [term.spec for term in found.terms], "cv": None}
    if asked.ar1 and series:
        resolved["ar1"] = asked.ar1.model_copy(update={"rho": series.rho})
    columns = describe_inputs(variables, features, training)
    summary = FitSummary(
        spec=asked.model_copy(update=resolved),
        converged=True,
        rows_used=len(training.rows),
        rows_dropped=training.dropped,
        classes=classes,
        inputs=[column.describe(MOST_LISTED) for column in columns.values()],
        statistics=statistics(found, outcome, smoothness),
        terms=term_summaries(found, chosen.selections),
        coefficients=coefficient_table(
            found, classes[1:] if classes and len(outcome.means) > 1 else [None]
        ),
        warnings=[
            *training.notices,
            *chosen.notices,
            *found.notices,
            *cautions(found, asked, training),
            *_scale_notices(asked),
        ],
    )
    axes = {
        name: training.axes[name]
        for name in [*raw_sources(features, [response, *asked.counted]), response]
    }
    observed = Observed(axes, outcome.coding)
    return Model(
        summary,
        asked,
        columns,
        variables,
        observed,
        found.blocks,
        found.posterior,
        found.group_effects,
        smoothness_error(found),
        comparison_df(found, smoothness),
    )


def _scale_notices(spec: Spec) -> list[Notice]:
    if not isinstance(spec.response, str) or spec.response not in (spec.features or {}):
        return []
    detail = f"The response is the feature {spec.response!r}, so predictions are on its scale."
    return [Notice(code="transformed_response", column=spec.response, detail=detail)]
