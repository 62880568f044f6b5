"""Compare constants for sampling units, and cross-validate the choice by leaving out one whole table at a time.

python -m benchmarks.forecasts.tune_units DATA_FOLDER [--more-units FOLDER], with folders as in
`benchmarks.forecasts.accuracy`.
"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.forecasts.forecast_cases import log_ratio, print_header, print_row
from benchmarks.forecasts.unit_cases import (
    UNIT_FACTORS,
    fresh_unit_cuts,
    stored_unit_cases,
    unit_forecasts,
    unit_tables,
)
from unseen.stats.forecast.priors import PRIORS, UNIT_PRIORS, UnitPriors

REGIMES = {"items": UnitPriors(**vars(PRIORS)), "units": UNIT_PRIORS}
CANDIDATES = {
    f"regimes of {name}, richness_bend {richness}, stray_bend {stray}, discount {discount}": replace(
        REGIMES[name], richness_bend=richness, stray_bend=stray, discount=discount
    )
    for name, richness, stray, discount in product(REGIMES, (0, 0.2), (0, 0.4), (0, 0.3))
}


def main(folder: Path, more_units: Path | None) -> None:
    rng, folder = np.random.default_rng(0), folder / "forecast/units"
    stored, tables = stored_unit_cases(folder), unit_tables(folder)
    further = list(fresh_unit_cuts(unit_tables(more_units), 6, rng)) if more_units else []
    cases = [*stored, *further, *fresh_unit_cuts(tables, 3, rng)]
    sources, truths = np.array([case.source for case in cases]), np.array([case.truth for case in cases])
    bands = np.array([unit_forecasts(cases, priors) for priors in CANDIDATES.values()])
    errors = np.abs(log_ratio(bands[:, 0], truths))
    validated = np.empty_like(bands[0])
    for source in set(sources):
        own = sources == source
        validated[:, own] = bands[errors[:, ~own].mean(axis=1).argmin()][:, own]

    print_header("cross-validated", UNIT_FACTORS)
    rows = {
        "cases in units": list(range(len(stored))),
        "those that have counts": [i for i, case in enumerate(stored) if tables[case.source].max() > 1],
        "cuts of further tables": list(range(len(stored), len(stored) + len(further))),
    }
    for name, columns in rows.items():
        if columns:
            print_row(f"{name}: {len(columns)}", [cases[i] for i in columns], validated[:, columns], UNIT_FACTORS)
    for error, name in sorted(zip(errors.mean(axis=1), CANDIDATES, strict=True)):
        print(f"{error:.3f} {name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--more-units", type=Path)
    main(**vars(parser.parse_args()))
