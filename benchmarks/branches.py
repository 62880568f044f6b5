"""How well the forecasts for levels and branches hold: show half of each labelled data set, and forecast the rest.

python -m benchmarks.branches DATA_FOLDER/data
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from unseen.analysis.context import Context
from unseen.analysis.hierarchy.run import describe
from unseen.analysis.hierarchy.tree import Lineages
from unseen.analysis.options import Options
from unseen.results import Interval
from unseen.stats.table import Integers

# Shares of a data set that are shown. As much again is hidden.
SHOWN = (0.5, 0.1, 0.02)
REPEATS = 10


def forecasts(labels: pl.Series, shown: Integers, hidden: Integers) -> Iterator[tuple[str, Interval | None, int]]:
    """The kind of each forecast, the forecast, and the truth."""
    result = describe(Lineages(labels.filter(shown > 0), shown[shown > 0], "/"), Context(Options()))
    if result is None:
        return
    seen = labels.filter(shown > 0).str.split("/").to_list()
    new = labels.filter((shown == 0) & (hidden > 0)).str.split("/").to_list()
    for level in result.levels:
        depth = len(result.root) + level.depth
        truth = len({tuple(path[:depth]) for path in new} - {tuple(path[:depth]) for path in seen})
        yield "Levels", level.new_categories, truth
    for kind, branches in (("Main branches", result.branches), ("Discoveries", result.discoveries)):
        for branch in branches:
            if branch.path:
                start = result.root + branch.path
                yield kind, branch.new_categories, sum(path[: len(start)] == start for path in new)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder whose labelled/ holds label,count files")
    rng, scores = np.random.default_rng(0), defaultdict(list)
    for path in sorted((parser.parse_args().data / "labelled").glob("*.csv")):
        labels, counts = pl.read_csv(path, schema={"label": pl.String, "count": pl.Int64})
        for share in SHOWN * REPEATS:
            drawn = rng.binomial(counts.to_numpy(), 2 * share)
            shown = rng.binomial(drawn, 0.5)
            for kind, new, truth in forecasts(labels, shown, drawn - shown):
                # A forecast of next to nothing is too easy to hold.
                if new and new.estimate >= 1:
                    scores[kind].append((new.lower <= truth <= new.upper, new.estimate, truth))

    print("| Forecasts | Cases | 95% interval held | Forecast / truth, in all | Mean log error |")
    print("|---|---|---|---|---|")
    for kind, rows in scores.items():
        held, estimate, truth = np.array(rows).T
        error = np.abs(np.log((estimate + 1) / (truth + 1))).mean()
        print(f"| {kind} | {held.size:,} | {held.mean():.1%} | {estimate.sum() / truth.sum():.2f} | {error:.2f} |")


if __name__ == "__main__":
    main()
