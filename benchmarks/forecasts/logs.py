"""How well real logs are forecast, in items and in days.

    python -m benchmarks.forecasts.logs FOLDER... [--tune]

NAME.txt.gz is a log, one label a line. A cases.json beside it names the cuts to score; without one, each log and its
first third are forecast from a half, a fifth and a tenth. NAME.csv.gz has a header, then a date and a label a line. It
is cut at eight evenly spaced dates. --tune scores each source with the constants of `Rule` chosen on the others.
"""

import argparse
import gzip
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from harness.samples import timeline_of
from unseen.analysis.context import Context
from unseen.analysis.forecast.forecaster import first_entries, forecaster
from unseen.analysis.forecast.run import in_days
from unseen.analysis.options import Options
from unseen.stats.forecast.order import Log
from unseen.stats.forecast.projection import Projection, size_grid
from unseen.stats.forecast.recent import RULE, Pace, Rule
from unseen.stats.intervals import whole_limits
from unseen.stats.table import Floats
from unseen.stats.timeline import Timeline

LEAST_ITEMS, CUTS, DAYS = 150, 8, (28, 90)
# For each kind of case: the constants that are chosen by error, then those chosen by interval score.
GRIDS = {
    "the rest of a log": (
        {"turnover": (1, 1.5, 2, 2.5), "recent": (0, 0.25, 0.5, 1), "power": (0.8, 0.9, 1)},
        {"least_shuffled": (0.6, 0.8, 1), "least_drift": (0.05, 0.15, 0.3), "surprise": (50, 75, 100, 150)},
    ),
    "28 and 90 days": (
        {"run_memory": (0.04, 0.08, 0.16), "pace_memory": (0.06, 0.12, 0.24)},
        {"past_below": (0.75, 1.25, 2), "past_above": (0.2, 0.4, 0.8), "unforeseen": (0.075, 0.15, 0.3)},
    ),
}


@dataclass(frozen=True, eq=False)
class Cut:
    """The start of a log. Each of its cases is a kind, a further effort, and the new categories that came in it."""

    name: str
    log: Log
    shuffled: Projection
    pace: Pace | None
    cases: list[tuple[str, float, int]]

    @classmethod
    def of(cls, name: str, timeline: Timeline, n: int, cases: list[tuple[str, float, int]], level: float) -> "Cut":
        sample = first_entries(timeline, n)
        fitted = forecaster(sample, Context(Options(level=level, min_count=1)))
        shuffled = replace(fitted, log=None).projection(size_grid(n))
        return cls(name, fitted.log, shuffled, Pace.of(sample.timeline), cases)

    @property
    def source(self) -> str:
        """Logs of one repository, shop or league are not independent."""
        return "loghub" if "_log_" in self.name else self.name.split("_")[0]

    def bands(self, kind: str, rule: Rule | None) -> Floats:
        """With no rule, the order is ignored."""
        curve = self.log.follow(self.shuffled, rule) if rule else self.shuffled
        if "days" in kind:
            curve = in_days(self.pace, curve, rule or RULE)
        return whole_limits(curve.at(np.array([size for own, size, _ in self.cases if own == kind], dtype=float)).new)


def lines(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def codes_of(labels: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """With the position at which each was first seen."""
    _, firsts, codes = np.unique(labels, return_index=True, return_inverse=True)
    return codes, np.sort(firsts)


def plain_cuts(folder: Path, level: float) -> Iterator[Cut]:
    logs = {path.name.removesuffix(".txt.gz"): codes_of(lines(path)) for path in sorted(folder.glob("*.txt.gz"))}
    if (stored := folder / "cases.json").exists():
        wanted = [(case["data"], case["items"], case["factor"]) for case in json.loads(stored.read_text())]
    else:
        every = product(logs, (1, 3), (2, 5, 10))
        wanted = [(name, logs[name][0].size // part // factor, factor) for name, part, factor in every]
    for name, n, factor in wanted:
        codes, firsts = logs[name]
        sizes = {"the rest of a log": (factor - 1) * n, "a tenth more of a log": n // 10}
        cases = [(kind, size, np.ptp(firsts.searchsorted([n, n + size]))) for kind, size in sizes.items()]
        if n >= LEAST_ITEMS or stored.exists():
            yield Cut.of(name, timeline_of(codes), n, cases, level)


def dated_cuts(folder: Path, level: float) -> Iterator[Cut]:
    for path in sorted(folder.glob("*.csv.gz")):
        dates, labels = zip(*(line.split(",") for line in lines(path)[1:]), strict=True)
        days, (codes, firsts) = np.array(dates, "M8[D]").astype(int), codes_of(labels)
        distinct, step = np.unique(days, return_inverse=True)
        timeline = Timeline(step, codes, np.ones_like(codes), distinct.astype("M8[D]").astype("M8[s]"))
        moments = np.linspace(days[0] + 0.15 * np.ptp(days), days[-1] - max(DAYS), CUTS)
        for n in np.unique(days.searchsorted(moments, "right")).tolist():
            last, span, seen = days[n - 1], days[n - 1] - days[0], firsts.searchsorted(n)
            ahead = [*(("28 and 90 days", each) for each in DAYS), ("a quarter more days", span // 4)]
            cases = [
                (kind, size, days[firsts].searchsorted(last + size, "right") - seen)
                for kind, size in (*ahead, ("as many days again", span))
                if last + size <= days[-1]
            ]
            sizes = {"a tenth more records": n // 10, "as many records again": n}
            cases += [(kind, m, firsts.searchsorted(n + m) - seen) for kind, m in sizes.items() if n + m <= days.size]
            if n >= LEAST_ITEMS:
                yield Cut.of(path.name.removesuffix(".csv.gz"), timeline, n, cases, level)


def scores(cuts: Sequence[Cut], kind: str, rule: Rule | None = RULE) -> Floats:
    """Rows of errors, whether each interval held, widths, interval scores, forecasts and truths."""
    band = np.hstack([cut.bands(kind, rule) for cut in cuts])
    truth = np.array([truth for cut in cuts for own, _, truth in cut.cases if own == kind], dtype=float)
    estimate, lower, upper = np.log(band + 5) - np.log(truth + 5)
    miss, width = np.maximum(lower, -upper).clip(0), upper - lower
    return np.array([np.abs(estimate), miss == 0, width, width + 40 * miss, band[0], truth])


def cross_validated(cuts: Sequence[Cut], kind: str) -> Floats:
    tried = cache(lambda rule: scores(cuts, kind, rule))

    def best(start: Rule, grid: dict[str, Sequence[float]], row: int, among: np.ndarray) -> Rule:
        rules = [replace(start, **dict(zip(grid, values, strict=True))) for values in product(*grid.values())]
        return min(rules, key=lambda rule: tried(rule)[row, among].mean())

    sources = np.array([cut.source for cut in cuts for own, _, _ in cut.cases if own == kind])
    found, (of_estimate, of_limits) = np.empty_like(tried(RULE)), GRIDS[kind]
    for source in np.unique(sources):
        others = sources != source
        found[:, ~others] = tried(best(best(RULE, of_estimate, 0, others), of_limits, 3, others))[:, ~others]
    return found


def print_scores(name: str, found: Floats) -> None:
    (error, held, _, score), (forecast, truth) = found[:4].mean(axis=1), found[4:].sum(axis=1)
    figures = f"{error:.3f} | {held:.1%} | {np.median(found[2]):.2f} | {score:.2f} | {forecast:,.0f} | {truth:,.0f}"
    print(f"| {name} | {found.shape[1]} | {figures} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--level", type=float, default=0.95)
    arguments = parser.parse_args()
    print("| | cases | error | held | median width | interval score | forecasts | truths |\n" + "|---" * 8 + "|")
    for folder in arguments.folders:
        cuts = [*plain_cuts(folder, arguments.level), *dated_cuts(folder, arguments.level)]
        for kind in dict.fromkeys(kind for cut in cuts for kind, _, _ in cut.cases):
            print_scores(f"{folder.name}: {kind}", scores(cuts, kind))
            if kind == "the rest of a log":
                print_scores("ignoring order", scores(cuts, kind, None))
            if arguments.tune and kind in GRIDS:
                print_scores("cross-validated", cross_validated(cuts, kind))


if __name__ == "__main__":
    main()
