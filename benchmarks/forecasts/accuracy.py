"""The forecast's error and the hit rate of its intervals: real data, synthetic populations, filtered data and units.

python -m benchmarks.forecasts.accuracy DATA_FOLDER [--more-units FOLDER], where the first holds forecast/ and
data/counts/, and the second further tables like those of forecast/units/.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.forecasts.forecast_cases import (
    FACTORS,
    LISTS,
    POPULATIONS,
    Case,
    cuts_of,
    forecasts,
    fresh_cuts,
    list_cases,
    log_ratio,
    print_header,
    print_row,
    stored_cases,
    synthetic_cases,
    without_below,
)
from benchmarks.forecasts.unit_cases import (
    UNIT_FACTORS,
    UnitCase,
    fresh_unit_cuts,
    stored_unit_cases,
    unit_forecasts,
    unit_tables,
)
from unseen.stats.table import Floats, FrequencyTable


def beside_peers(title: str, cases: Sequence[Case | UnitCase], ours: Floats, factors: Sequence[int] = FACTORS) -> None:
    print_header(f"{len(cases)} {title}", factors)
    for peer in cases[0].peers:
        print_row(peer, cases, np.array([[case.peers[peer] for case in cases]]), factors)
    print_row("Unseen", cases, ours, factors)


def filtered(cases: list[Case]) -> None:
    print_header("real cases, low counts removed")
    for least in (2, 3, 5):
        tables = (without_below(case.table, least) for case in cases)
        cut = [replace(case, table=table) for case, table in zip(cases, tables, strict=True) if table.k >= 10]
        print_row(f"cut at {least}", cut, forecasts(cut, min_count=least))
        if least == 2:
            guesses = [case.table.k * np.log2(case.factor) / 2 for case in cut]
            print_row("guessing k / 2 a doubling", cut, np.array([guesses]))


def units(folder: Path, more: Path | None, rng: np.random.Generator) -> None:
    stored, tables = stored_unit_cases(folder), unit_tables(folder)
    presences = [replace(case, by_unit=case.by_unit.sign()) for case in stored]
    beside_peers("cases in units", stored, unit_forecasts(presences), UNIT_FACTORS)
    print_row("Unseen, from frequencies alone", stored, unit_forecasts(stored, by_unit=False), UNIT_FACTORS)
    rows = {
        "those that have counts": [case for case in stored if tables[case.source].max() > 1],
        "fresh cuts": list(fresh_unit_cuts(tables, 3, rng)),
        "cuts of 2 units": list(fresh_unit_cuts(tables, 3, rng, sizes=(2,))),
        "cuts of 5 units": list(fresh_unit_cuts(tables, 3, rng, sizes=(5,))),
    }
    if more:
        rows["cuts of further tables"] = list(fresh_unit_cuts(unit_tables(more), 3, rng))
    for name, cases in rows.items():
        print_row(f"{name}: {len(cases)}", cases, unit_forecasts(cases), UNIT_FACTORS)


def main(folder: Path, more_units: Path | None) -> None:
    # Not the seed of the tuning, so these cuts and populations are new.
    rng = np.random.default_rng(1)
    real, even = stored_cases(folder, "real"), stored_cases(folder, "even")
    beside_peers("real cases", real, ours := forecasts(real))
    truths, peers = np.array([case.truth for case in real]), np.array([[*case.peers.values()] for case in real]).T
    error, *others = np.abs(log_ratio(np.vstack([ours[:1], peers]), truths)).mean(axis=1)
    assert error <= min(others) / 2, "The forecast no longer halves the best peer's error."
    cuts = list(fresh_cuts(folder, {case.source for case in real}, 3, rng))
    print_row(f"Unseen, on {len(cuts):,} fresh cuts", cuts, forecasts(cuts))
    # The pools of the tables of units, less the one that is among the real cases.
    tables = {name: each for name, each in unit_tables(folder / "forecast/units").items() if name != "bci_trees"}
    pools = {name: FrequencyTable.from_counts(each.sum(axis=0)) for name, each in tables.items() if each.max() > 1}
    cuts = list(cuts_of(pools, 3, np.random.default_rng(2)))
    print_row(f"Unseen, on {len(cuts):,} cuts of {len(pools)} other data sets", cuts, forecasts(cuts))
    beside_peers("even cases", even, forecasts(even))
    print_header("population")
    synthetic = list(synthetic_cases(3, rng))
    for name in POPULATIONS:
        cases = [case for case in synthetic if case.source == name]
        print_row(name, cases, forecasts(cases))
    for name in LISTS:
        cases = list(list_cases(9, rng, name))
        print_row(f"list of {name}", cases, forecasts(cases))
    filtered(real)
    units(folder / "forecast/units", more_units, rng)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--more-units", type=Path)
    main(**vars(parser.parse_args()))
