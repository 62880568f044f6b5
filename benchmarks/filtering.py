"""How often a filter is found, missed or imagined; how far one item moves the forecast; and its error on real cuts.

python -m benchmarks.filtering [DATA_FOLDER] [--seed SEED], where the folder holds data/counts/.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.data_folder import read_table
from benchmarks.forecast_cases import CUSHION, Case, log_ratio, without_below
from unseen.analysis.context import Context
from unseen.analysis.forecast.forecaster import Forecaster, forecasters, project_each
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.stats.forecast.cutoff import find_cutoff
from unseen.stats.forecast.thinning import thin
from unseen.stats.intervals import whole_limits
from unseen.stats.table import Floats, FrequencyTable

SPECIES, SIZES = (30, 100, 300, 1000, 5000), (200, 1000, 5000, 30_000, 200_000)


def populations(species: int, rng: np.random.Generator) -> Iterator[Floats]:
    ranks = np.arange(1.0, species + 1)
    yield np.ones(species)
    yield from (rng.gamma(shape, size=species) for shape in (0.05, 0.3, 1, 4))
    yield from (rng.lognormal(0, deviation, species) for deviation in (1, 1.5, 2, 3))
    yield from (ranks**-power for power in (0.7, 1, 1.5))
    yield (ranks + 10) ** -1.2
    yield np.exp(-8 * ranks / species)
    yield rng.choice([1.0, 7.0], species, p=[0.8, 0.2])
    yield rng.choice([1.0, 5.0, 25.0], species, p=[0.7, 0.25, 0.05])


def whole_samples(repeats: int, rng: np.random.Generator, sizes: Sequence[int] = SIZES) -> list[FrequencyTable]:
    return [
        FrequencyTable.from_counts(rng.multinomial(n, rates / rates.sum()))
        for species, n, _ in product(SPECIES, sizes, range(repeats))
        for rates in populations(species, rng)
    ]


def losing_singletons(table: FrequencyTable, rng: np.random.Generator) -> FrequencyTable:
    """Each singleton is kept one time in ten."""
    return FrequencyTable.from_pairs([(1, rng.binomial(table.seen(1), 0.1)), *without_below(table, 2).pairs()])


def with_one_more(table: FrequencyTable) -> list[FrequencyTable]:
    """With a new singleton, and with one more item at each of the three lowest counts."""
    counts = np.append(0, np.repeat(table.counts, table.categories))
    rows = np.searchsorted(counts, [0, *table.counts[:3]])
    return [FrequencyTable.from_counts(counts + (np.arange(counts.size) == row)) for row in rows]


def largest_move(table: FrequencyTable) -> float:
    """The factor by which one more item can change the forecast for a doubling, with the cushion added."""
    samples = [Sample("", each) for each in (table, *with_one_more(table))]
    fitted = [
        each for each in forecasters(samples, [Context(Options())] * len(samples)) if isinstance(each, Forecaster)
    ]
    new = np.array([each.new[0, 0] for each in project_each(fitted, [[table.n]] * len(fitted))]) + CUSHION
    return float(np.exp(np.abs(np.log(new / new[:1])).max(initial=0)))


def real_cuts(
    folder: Path,
    rng: np.random.Generator,
    sizes: Sequence[int] = (1000, 5000, 50_000),
    cuts: Sequence[int] = (2, 5, 10),
) -> dict[tuple[int, str, int], list[Case]]:
    """Filtered samples of each data set, by size, filter and cut-off. The truth is what as many items again found."""
    wholes = {path.stem: read_table(path) for path in sorted((folder / "data" / "counts").glob("*.tsv"))}
    found: dict[tuple[int, str, int], list[Case]] = {}
    for n, (source, whole) in product(sizes, wholes.items()):
        if 2 * n >= whole.n:
            continue
        target = thin(whole, 2 * n / whole.n, rng)
        sample = thin(target, 0.5, rng)
        tables = {("90% of singletons lost", 2): losing_singletons(sample, rng)}
        for least in cuts:
            cut = without_below(sample, least)
            tables[f"cut at {least}", least] = cut
            tables[f"cut at {least}, 3 stray singletons", least] = FrequencyTable.from_pairs([(1, 3), *cut.pairs()])
        for (name, least), table in tables.items():
            cases = found.setdefault((n, name, least), [])
            if sample.k - sample.fewer_than(least) >= 15:
                cases.append(Case(source, 2, table, target.n - sample.n, target.k - sample.k))
    return {kind: cases for kind, cases in found.items() if cases}


def real_scores(cases: list[Case], min_count: int | None = None) -> tuple[float, float, float]:
    """The mean error, the share of truths held, and the median width."""
    fitted = forecasters(
        [Sample("", case.table) for case in cases], [Context(Options(min_count=min_count))] * len(cases)
    )
    kept = [(each, case) for each, case in zip(fitted, cases, strict=True) if isinstance(each, Forecaster)]
    projections = project_each([each for each, _ in kept], [[case.additional] for _, case in kept])
    band, truths = np.hstack([each.new for each in projections]), np.array([case.truth for _, case in kept])
    _, lower, upper = log_ratio(whole_limits(band), truths)
    error, held = np.abs(log_ratio(band[0], truths)), (lower <= 0) & (upper >= 0)
    return float(error.mean()), float(held.mean()), float(np.median(upper - lower))


def print_real_cuts(folder: Path, rng: np.random.Generator) -> None:
    print("\n| items | filter | samples | error | held | width | error with `min_count` |\n" + "|---" * 7 + "|")
    for (n, name, least), cases in real_cuts(folder, rng).items():
        (error, held, width), (told, _, _) = real_scores(cases), real_scores(cases, least)
        print(f"| {n:,} | {name} | {len(cases)} | {error:.2f} | {held:.0%} | {width:.1f} | {told:.2f} |")


def print_verdicts(name: str, tables: list[FrequencyTable]) -> None:
    start = time.process_time()
    cutoffs = [find_cutoff(table) for table in tables]
    each = 1000 * (time.process_time() - start) / len(tables)
    filtered, withheld = np.mean([(cutoff.verdict == "filtered", cutoff.suspect) for cutoff in cutoffs], axis=0)
    print(f"| {name} | {len(tables):,} | {filtered:.1%} | {withheld:.1%} | {each:.2f} ms |")


def main(folder: Path | None, seed: int) -> None:
    rng = np.random.default_rng(seed)
    whole = whole_samples(10, rng)
    print("| samples | number | called filtered | given no coverage | time for each |\n" + "|---" * 5 + "|")
    print_verdicts("unfiltered", whole)
    print_verdicts("unfiltered, with singletons", [table for table in whole if table.seen(1)])
    rich = [table for table in whole if table.seen(1) >= 50]
    print_verdicts("90% of 50 or more singletons lost", [losing_singletons(table, rng) for table in rich])
    for least in (2, 5, 10):
        cut = [table for table in whole if 20 <= table.fewer_than(least) <= table.k - 20]
        print_verdicts(f"cut at {least}, with 20 or more lost and kept", [without_below(each, least) for each in cut])

    small = whole_samples(2, rng, [1000])
    kinds = {"unfiltered": small, "90% of singletons lost": [losing_singletons(table, rng) for table in small]}
    kinds |= {f"cut at {least}": [without_below(table, least) for table in small] for least in (2, 5, 10)}
    print("\n| samples of 1,000 | number | largest move by one item | moves over a third |\n" + "|---" * 4 + "|")
    for name, tables in kinds.items():
        moves = np.array([largest_move(table) for table in tables if table.n >= 500])
        print(f"| {name} | {moves.size} | {moves.max() - 1:.0%} | {np.count_nonzero(moves > 4 / 3)} |")
    if folder:
        print_real_cuts(folder, np.random.default_rng(seed))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
