"""The forecast's error and the hit rate of its intervals: real data, even populations, filtered data and logs.

python -m benchmarks.accuracy DATA_FOLDER, where the folder holds forecast/, data/counts/ and data/streams/.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.forecast_cases import (
    POPULATIONS,
    Case,
    fresh_cuts,
    print_header,
    print_row,
    stored_cases,
    synthetic_cases,
    without_below,
)
from unseen.analysis.context import Context
from unseen.analysis.forecast.headline import headline
from unseen.analysis.forecast.run import run
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.results import Interval
from unseen.stats.table import Floats, FrequencyTable


def forecasts(cases: list[Case], min_count: int | None = None) -> Floats:
    options = Options(min_count=min_count)
    answers = (headline(Sample("", case.table), options).predictions([case.additional])[0] for case in cases)
    return np.array([list(answer.new_categories.model_dump().values()) for answer in answers]).T


def beside_peers(title: str, cases: list[Case]) -> None:
    print_header(f"{len(cases)} {title}")
    for peer in cases[0].peers:
        print_row(peer, cases, np.array([[case.peers[peer] for case in cases]]))
    print_row("Unseen", cases, forecasts(cases))


def filtered(cases: list[Case]) -> None:
    print_header("real cases, low counts removed")
    for least in (2, 3, 5):
        tables = (without_below(case.table, least) for case in cases)
        cut = [replace(case, table=table) for case, table in zip(cases, tables, strict=True) if table.k >= 10]
        print_row(f"`min_count` {least}", cut, forecasts(cut, least))


def streams(folder: Path) -> None:
    def told(interval: Interval) -> str:
        return f"{interval.estimate:,.0f} ({interval.lower:,.0f} to {interval.upper:,.0f})"

    print("\n| log | truth | forecast | ignoring order | called erratic |\n" + "|---" * 5 + "|")
    for path in sorted(folder.glob("*.txt")):
        _, codes = np.unique(path.read_text().splitlines(), return_inverse=True)
        _, start = np.unique(codes[: codes.size // 5], return_inverse=True)
        table = FrequencyTable.from_counts(np.bincount(start))
        forecast = run(Sample(path.stem, table, start), Context(Options(additional=[codes.size - table.n])))
        (ours,), (shuffled,) = forecast.predictions, forecast.order.ignoring_order or forecast.predictions
        print(
            f"| {path.stem} | {codes.max() + 1 - table.k:,} | {told(ours.new_categories)} "
            f"| {told(shuffled.new_categories)} | {'yes' if forecast.order.erratic else 'no'} |"
        )


def main(folder: Path) -> None:
    # Not the seed of the tuning, so these cuts and populations are new.
    rng = np.random.default_rng(1)
    real = stored_cases(folder, "real")
    beside_peers("real cases", real)
    cuts = list(fresh_cuts(folder, {case.source for case in real}, 3, rng))
    print_row(f"Unseen, on {len(cuts):,} fresh cuts", cuts, forecasts(cuts))
    beside_peers("even cases", stored_cases(folder, "even"))
    print_header("population")
    synthetic = list(synthetic_cases(3, rng))
    for name in POPULATIONS:
        cases = [case for case in synthetic if case.source == name]
        print_row(name, cases, forecasts(cases))
    filtered(real)
    streams(folder / "data/streams")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
