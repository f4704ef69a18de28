"""How near some predictions came."""

import numpy as np

from fitting.arrays import Floats, Mask
from fitting.data.observations import Observations
from fitting.families import Family
from fitting.inference.summary import defined
from schemas.judging import Scores


def score(family: Family, is_classifier: bool, seen: Observations, eta: Floats) -> Scores:
    """`eta` is (m, rows), without the offset. Every mean but the deviance's is by the weights."""
    y, shares = seen.y, seen.weights / seen.weights.sum()
    deviance, mean = family.working(seen, eta).deviance.mean(), family.mean(seen.shifted(eta))
    if not is_classifier:
        errors = y - mean[0]
        mse = shares @ errors**2
        return Scores(
            rows=len(y),
            mean_deviance=defined(deviance),
            mse=defined(mse),
            rmse=defined(np.sqrt(mse)),
            mae=defined(shares @ np.abs(errors)),
            r_squared=defined(1 - mse / (shares @ (y - shares @ y) ** 2)) if np.ptp(y) else None,
        )
    several = len(mean) > 1
    truth = y == (np.arange(len(mean))[:, None] if several else np.ones((1, 1)))
    rankings = zip(truth, mean if several else seen.shifted(eta), strict=True)
    areas = [_area(hits, ranking, shares) for hits, ranking in rankings if 0 < hits.sum() < len(y)]
    return Scores(
        rows=len(y),
        mean_deviance=defined(deviance),
        log_loss=defined(deviance / 2 / seen.weights.mean()),
        accuracy=np.average(
            y == (mean.argmax(axis=0) if several else mean[0] > 0.5), weights=seen.weight
        ),
        auc=float(np.mean(areas)) if areas else None,
        brier=shares @ ((truth - mean) ** 2).sum(axis=0),
    )


def _area(positive: Mask, ranking: Floats, shares: Floats) -> float:
    """The chance that a positive row outranks a negative one; a tie counts half."""
    order = np.argsort(ranking)
    ties = np.flatnonzero(np.diff(ranking[order], prepend=-np.inf))
    hits, misses = (np.add.reduceat((shares * side)[order], ties) for side in (positive, ~positive))
    return float(hits @ (np.cumsum(misses) - misses / 2) / hits.sum() / misses.sum())
