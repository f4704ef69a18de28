"""The cross-validation curve that chose a term's value."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from schemas.summary import Selection
from service.plots import words
from service.plots.canvas import GREY, PALETTE, headline
from service.plots.marks import strokes


def draw_selection(figure: Figure, term: str, selection: Selection) -> None:
    order = np.argsort(selection.candidates)
    columns = (selection.candidates, selection.scores, selection.se)
    x, score, se = (np.array(each, float)[order] for each in columns)
    best = int(np.flatnonzero(x == selection.chosen)[0])

    figure.set_figheight(3.6)
    axes = figure.add_subplot()
    axes.plot(*strokes(x, score - se, score + se), color=PALETTE[0], linewidth=1.2, alpha=0.45)
    axes.plot(x, score, "o-", color=PALETTE[0], ms=5)
    axes.plot(x[best], score[best], "o", color=PALETTE[1], ms=10)
    axes.axhline(score[best] + np.nan_to_num(se[best]), color=GREY, lw=0.9, linestyle="--")
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=selection.field != "span"))
    axes.set(xlabel=selection.field, ylabel="held-out deviance per row")

    caption = [
        f"Orange: the choice, {selection.field} = {words.level(selection.chosen)}.",
        "Bars: one standard error. Candidates under the dashed line do about as well.",
    ]
    if failed := int(np.isnan(score).sum()):
        caption.append(f"The data could not carry {failed} of the candidates.")
    headline(figure, f"Choosing {selection.field} for {term}", caption)
