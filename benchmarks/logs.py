"""How well the rest of a real log is forecast, in items and in days.

    python -m benchmarks.logs FOLDER... [--tune]

A folder holds logs as NAME.txt.gz, one label a line. NAME.days.gz may give each line's day as a number. A cases.json
names the cuts to score; without one, each log and its first third are forecast from a half, a fifth and a tenth.
--tune chooses the constants of `DriftRule` again, and scores each source with those chosen on the others.
"""

import argparse
import gzip
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.forecast_cases import log_ratio
from unseen.analysis.context import Context
from unseen.analysis.forecast.by_time import by_time
from unseen.analysis.forecast.forecaster import Forecaster, forecaster
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.stats.forecast.order import RULE, DriftRule, first_entries
from unseen.stats.forecast.projection import Projection
from unseen.stats.intervals import whole_limits
from unseen.stats.table import Floats, Integers
from unseen.stats.timeline import Timeline

ESTIMATE_GRID = {"turnover": (1, 1.5, 2, 2.5), "recent": (0, 0.25, 0.5, 1), "power": (0.8, 0.9, 1)}
LIMITS_GRID = {"least_shuffled": (0.6, 0.8, 1), "least_drift": (0.05, 0.15, 0.3), "surprise": (50, 75, 100, 150)}


@dataclass(frozen=True)
class Cut:
    name: str
    fitted: Forecaster
    shuffled: Projection
    truth: int

    @property
    def source(self) -> str:
        """Logs of one repository, shop or league are not independent."""
        return "loghub" if "_log_" in self.name else self.name.split("_")[0]

    def band(self, rule: DriftRule) -> Floats:
        assert self.fitted.log
        return whole_limits(self.fitted.log.follow(self.shuffled, self.fitted.level, rule).tidy().new[:, 0])


def lines(path: Path) -> list[bytes]:
    return gzip.decompress(path.read_bytes()).splitlines()


def logs_in(folder: Path) -> dict[str, Integers]:
    paths = sorted(folder.glob("*.txt.gz"))
    return {path.name.removesuffix(".txt.gz"): np.unique(lines(path), return_inverse=True)[1] for path in paths}


def cuts(folder: Path, level: float = 0.95) -> Iterator[Cut]:
    logs = logs_in(folder)
    if (stored := folder / "cases.json").exists():
        wanted = [(case["data"], case["items"], case["factor"]) for case in json.loads(stored.read_text())]
    else:
        every = product(logs, (1, 3), (2, 5, 10))
        wanted = [(name, n, factor) for name, part, factor in every if (n := logs[name].size // part // factor) >= 150]
    for name, n, factor in wanted:
        sample = Sample(name, *first_entries(Timeline.of(logs[name]), n))
        fitted = forecaster(sample, Context(Options(level=level)))
        shuffled = replace(fitted, log=None).projection([(factor - 1) * n])
        yield Cut(name, fitted, shuffled, np.unique(logs[name][: factor * n]).size - sample.table.k)


def in_days(folder: Path) -> Iterator[tuple[Floats, int]]:
    """The default horizons, forecast at four moments of each dated log."""
    for name, labels in logs_in(folder).items():
        if not (path := folder / f"{name}.days.gz").exists():
            continue
        days = np.array(lines(path), dtype=float).astype(np.int64)
        labels, days = labels[np.argsort(days, kind="stable")], np.sort(days)
        distinct, step = np.unique(days, return_inverse=True)
        timeline = Timeline(step, labels, np.ones_like(labels), distinct.astype("M8[D]").astype("M8[s]"))
        for share in (0.2, 0.35, 0.5, 0.7):
            n = int(np.searchsorted(days, days[0] + share * np.ptp(days), "right"))
            sample, context = Sample(name, *first_entries(timeline, n)), Context(Options())
            dated = by_time(forecaster(sample, context), sample, context) if n >= 150 else None
            for each in dated.predictions if dated else []:
                if (until := days[n - 1] + each.days) <= days[-1]:
                    band = np.array(list(each.new_categories.model_dump().values()))
                    yield band, np.unique(labels[days <= until]).size - sample.table.k


def scores(bands: Sequence[Floats], truths: Sequence[int]) -> Floats:
    """Rows of errors, whether each interval held, widths, and interval scores."""
    (estimate, lower, upper), truth = np.transpose(bands), np.array(truths, dtype=float)
    miss, width = np.maximum(log_ratio(lower, truth), log_ratio(truth, upper)).clip(0), log_ratio(upper, lower)
    return np.array([np.abs(log_ratio(estimate, truth)), miss == 0, width, width + 40 * miss])


def rule_scores(cases: list[Cut], rule: DriftRule = RULE) -> Floats:
    return scores([case.band(rule) for case in cases], [case.truth for case in cases])


def cross_validated(cases: list[Cut]) -> Floats:
    """The estimate's constants are chosen by error, and then the limits' by interval score."""
    tried: dict[DriftRule, Floats] = {}

    def best(start: DriftRule, grid: dict[str, Sequence[float]], row: int, among: np.ndarray) -> DriftRule:
        rules = [replace(start, **dict(zip(grid, values, strict=True))) for values in product(*grid.values())]
        tried.update({rule: rule_scores(cases, rule) for rule in rules if rule not in tried})
        return min(rules, key=lambda rule: tried[rule][row, among].mean())

    sources, found = np.array([case.source for case in cases]), np.empty((4, len(cases)))
    for source in [*np.unique(sources), None]:
        others = sources != source
        rule = best(best(RULE, ESTIMATE_GRID, 0, others), LIMITS_GRID, 3, others)
        found[:, ~others] = tried[rule][:, ~others]
    print(f"| chosen on all: {rule} |")
    return found


def print_scores(name: str, found: Floats) -> None:
    if found.size:
        error, held, _, score = found.mean(axis=1)
        print(f"| {name} | {found.shape[1]} | {error:.3f} | {held:.1%} | {np.median(found[2]):.2f} | {score:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--tune", action="store_true")
    arguments = parser.parse_args()
    print("| logs | cases | error | held | median width | interval score |\n" + "|---" * 6 + "|")
    by_folder = {folder: list(cuts(folder)) for folder in arguments.folders}
    for folder, cases in by_folder.items():
        found, truths = rule_scores(cases), [case.truth for case in cases]
        print_scores(str(folder), found)
        print_scores("its words", found[:, [case.name.endswith("_words") for case in cases]])
        print_scores("ignoring order", scores([whole_limits(case.shuffled.new[:, 0]) for case in cases], truths))
        if dated := list(in_days(folder)):
            print_scores("in days", scores(*zip(*dated, strict=True)))
        held = (f"{rule_scores(list(cuts(folder, level)))[1].mean():.0%} at {level:.0%}" for level in (0.5, 0.8, 0.99))
        print(f"| held {', '.join(held)} |")
    if arguments.tune:
        found = cross_validated([case for cases in by_folder.values() for case in cases])
        ends = np.cumsum([len(cases) for cases in by_folder.values()])
        for folder, own in zip(by_folder, np.split(found, ends[:-1], axis=1), strict=True):
            print_scores(f"{folder}, cross-validated", own)


if __name__ == "__main__":
    main()
