"""Draw the chart of docs/performance.md from the first table on that page."""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
_ROW = re.compile(r"(?m)^\| ([^|]+) \| [^|]+ \| [^|]+ \| \**([\d.]+)\** \| (\d+) \|$")


def main() -> None:
    rows = _ROW.findall((DOCS / "performance.md").read_text().split("\n## ")[1])[::-1]
    names, (ratios, targets) = (
        [row[0] for row in rows],
        ([float(row[i]) for row in rows] for i in (1, 2)),
    )
    figure = Figure(figsize=(7.5, 0.8 + 0.32 * len(rows)), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="Times as fast as the peer", xlim=(0.5, 80))
    colours = ["#1f6fb2" if a >= b else "#d1762b" for a, b in zip(ratios, targets, strict=True)]
    axes.hlines(names, 1, ratios, colors=colours, linewidth=9)
    axes.plot(targets, names, "|", color="black", markersize=15, label="Target")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_xticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(frameon=False, loc="outside upper right")
    figure.savefig(DOCS / "performance.png", dpi=110)


if __name__ == "__main__":
    main()
