"""Tables of sampling units, cut so that what further units would find is known."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from unseen.stats.forecast.posterior import unit_posterior
from unseen.stats.forecast.priors import UNIT_PRIORS, UnitPriors
from unseen.stats.table import Floats, FrequencyTable

UNIT_FACTORS = (2, 5, 10, 50)
LEAST_UNITS = 8


@dataclass(frozen=True)
class UnitCase:
    source: str
    factor: int
    by_unit: csr_array
    truth: int
    peers: dict[str, float] = field(default_factory=dict)
    # The incidences in the sample and the further units together, where they are known.
    target: FrequencyTable | None = None

    @property
    def units(self) -> int:
        return int(self.by_unit.shape[0])

    @property
    def table(self) -> FrequencyTable:
        return incidences(self.by_unit)

    @property
    def additional(self) -> int:
        return (self.factor - 1) * self.units


def incidences(by_unit: csr_array) -> FrequencyTable:
    return FrequencyTable.from_counts(np.bincount(by_unit.indices))


def unit_tables(folder: Path) -> dict[str, csr_array]:
    """Each file has a header, then rows of unit, category and count, all as whole numbers."""
    cells = {path.name.split(".")[0]: np.loadtxt(path, skiprows=1, dtype=np.int64) for path in folder.glob("*.tsv.gz")}
    return {name: csr_array((rows[:, 2], (rows[:, 0], rows[:, 1]))) for name, rows in sorted(cells.items())}


def stored_unit_cases(folder: Path) -> list[UnitCase]:
    tables = unit_tables(folder)
    return [
        UnitCase(
            case["data"], case["factor"], tables[case["data"]][case["units"]], case["new_categories"], case["peers"]
        )
        for case in json.loads((folder / "cases.json").read_text())
    ]


def fresh_unit_cuts(
    tables: dict[str, csr_array], repeats: int, rng: np.random.Generator, sizes: tuple[int, ...] = ()
) -> Iterator[UnitCase]:
    """Random units as the sample, and more as its future. Without `sizes`, the two make up a table or a fifth of it."""
    for (source, whole), factor in product(tables.items(), UNIT_FACTORS):
        occupied = np.flatnonzero(np.diff(whole.indptr))
        usual = [units for part in (1, 5) if (units := occupied.size // (part * factor)) >= LEAST_UNITS]
        for units in list(sizes or usual) * repeats:
            if units * factor <= occupied.size:
                drawn = whole[rng.permutation(occupied)[: units * factor]]
                sample, target = drawn[:units], incidences(drawn)
                yield UnitCase(source, factor, sample, target.k - incidences(sample).k, target=target)


def unit_forecasts(cases: list[UnitCase], priors: UnitPriors = UNIT_PRIORS, by_unit: bool = True) -> Floats:
    """A band with one column a case."""
    fitted = (unit_posterior(case.table, case.units, case.by_unit if by_unit else None, priors) for case in cases)
    return np.hstack(
        [each.projection(np.array([case.additional]), 0.95).new for each, case in zip(fitted, cases, strict=True)]
    )
