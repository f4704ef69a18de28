"""How near some predictions came."""

import numpy as np

from fitting.arrays import Floats, Mask
from fitting.families import Family
from fitting.summary import defined
from schemas.judging import Scores


def score(family: Family, is_classifier: bool, y: Floats, eta: Floats) -> Scores:
    """`y` is as the family takes it, and `eta` is (m, rows)."""
    deviance, mean = family.working(y, eta).deviance / len(y), family.mean(eta)
    if not is_classifier:
        errors = y - mean[0]
        mse = np.mean(errors**2)
        return Scores(
            rows=len(y),
            mean_deviance=defined(deviance),
            mse=defined(mse),
            rmse=defined(np.sqrt(mse)),
            mae=defined(np.abs(errors).mean()),
            r_squared=defined(1 - mse / y.var()) if np.ptp(y) else None,
        )
    several = len(mean) > 1
    truth = y == (np.arange(len(mean))[:, None] if several else np.ones((1, 1)))
    areas = [
        _area(*pair)
        for pair in zip(truth, mean if several else eta, strict=True)
        if 0 < pair[0].sum() < len(y)
    ]
    return Scores(
        rows=len(y),
        mean_deviance=defined(deviance),
        log_loss=defined(deviance / 2),
        accuracy=np.mean(y == (mean.argmax(axis=0) if several else eta[0] > 0)),
        auc=float(np.mean(areas)) if areas else None,
        brier=((truth - mean) ** 2).sum() / len(y),
    )


def _area(positive: Mask, ranking: Floats) -> float:
    """The chance that a positive row outranks a negative one; a tie counts half."""
    positives, negatives = np.sort(ranking[positive]), np.sort(ranking[~positive])
    beaten = sum(np.searchsorted(negatives, positives, side).sum() for side in ("left", "right"))
    return float(beaten / 2 / len(positives) / len(negatives))
