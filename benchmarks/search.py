"""What a choice among candidates costs, in single fits."""

from statistics import mean

from benchmarks.bench import Options, fresh_bench, seconds_of
from benchmarks.serving import Comparison
from benchmarks.tables import gu_wahba

CANDIDATES = list(range(1, 11))
ALLOWED_FITS = 15


def ten_df(options: Options) -> Comparison:
    table = gu_wahba(min(1_000_000, options.max_rows))
    searches, singles = [], []
    with fresh_bench() as bench:
        for seed in range(options.repeats):
            dataset = bench.upload(table.sample(fraction=1, shuffle=True, seed=seed))
            search, *each = (
                seconds_of(bench.fit, dataset, {"formula": f"y ~ ns(x2, df={df})"})
                for df in (CANDIDATES, *CANDIDATES)
            )
            searches.append(search)
            singles.append(mean(each))
    fits = min(searches) / min(singles)
    verdict = "met" if fits <= ALLOWED_FITS else "**not met**"
    return Comparison(
        f"{min(searches):.3g} s for {table.height:,} rows",
        f"Our single fit: {min(singles):.3g} s",
        f"{fits:.1f} fits; the target of {ALLOWED_FITS} is {verdict}",
    )


ROWS = {"textbook: search of ten df, in single fits": ten_df}
