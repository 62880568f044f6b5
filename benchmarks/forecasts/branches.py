"""How well the forecasts for levels and branches hold: show half of each labelled data set, and forecast the rest.

python -m benchmarks.forecasts.branches DATA_FOLDER
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from unseen.analysis.context import Context
from unseen.analysis.hierarchy.run import run
from unseen.analysis.options import Options
from unseen.data import CountTable, Taxonomy
from unseen.results import Interval
from unseen.stats.table import Integers

# Shares of a data set that are shown. As much again is hidden.
SHOWN = (0.5, 0.1, 0.02)
REPEATS = 10


def forecasts(labels: list[str], shown: Integers, hidden: Integers) -> Iterator[tuple[str, Interval | None, int]]:
    """The kind of each forecast, the forecast, and the truth."""
    result = run(CountTable(csr_array(shown[None]), ["shown"], taxonomy=Taxonomy(labels, "/")), Context(Options()))
    if result is None:
        return
    seen = [labels[row].split("/") for row in np.flatnonzero(shown)]
    new = [labels[row].split("/") for row in np.flatnonzero((shown == 0) & (hidden > 0))]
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
    parser.add_argument("folder", type=Path, help="its data/labelled/ holds label,count files")
    rng, scores = np.random.default_rng(0), defaultdict(list)
    for path in sorted((parser.parse_args().folder / "data" / "labelled").glob("*.csv")):
        _, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
        labels, counts = [label for label, _ in rows], [int(count) for _, count in rows]
        for share in SHOWN * REPEATS:
            drawn = rng.binomial(counts, 2 * share)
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
