"""How often filtered and whole tables are asked about, and how forecasts through a filter hold.

python -m benchmarks.forecasts.filtering DATA_FOLDER [--tables FOLDER] [--seed SEED]. The first holds data/counts/ and
forecast/units/. The second holds tables to use in place of the latter.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from benchmarks.data_folder import read_table
from benchmarks.forecasts.forecast_cases import log_ratio
from benchmarks.forecasts.unit_cases import unit_tables
from unseen.analysis.context import Context
from unseen.analysis.forecast.filtered import judged
from unseen.analysis.forecast.run import run, run_batch
from unseen.analysis.options import Options
from unseen.data import CountTable, Sample
from unseen.results import Interval
from unseen.stats.forecast.thinning import thin
from unseen.stats.table import Integers, NoEstimate

SHARES, SIZES, REPEATS = (1, 0.5, 0.25), (1000, 5000, 50_000), 4
LEAST_SAMPLES, LEAST_CATEGORIES, SAMPLES_FORECAST, MOST_CELLS = 5, 15, 3, 10**6
# Each takes a table of samples by categories, and a uniform draw for each cell.
FILTERS: dict[str, Callable[[Integers, np.ndarray], Integers]] = {
    "none": lambda counts, luck: counts,
    "in 2 samples or more": lambda counts, luck: counts * ((counts > 0).sum(axis=0) >= 2),
    "in a quarter of the samples": lambda counts, luck: counts * ((counts > 0).mean(axis=0) >= 0.25),
    "total of 2 or more": lambda counts, luck: counts * (counts.sum(axis=0) >= 2),
    "total of 10 or more": lambda counts, luck: counts * (counts.sum(axis=0) >= 10),
    "top 100": lambda counts, luck: counts * (np.argsort(np.argsort(-counts.sum(axis=0))) < 100),
    "each sample's singletons": lambda counts, luck: counts * (counts > 1),
    "a denoiser": lambda counts, luck: counts * (luck < (counts - 1) / 9),
    "a denoiser that spares some singletons": lambda counts, luck: counts * (luck < (counts / 10) ** 2),
}
# These are forecast with the question answered, and the others with it open.
ONLY_SINGLETONS = ("total of 2 or more", "each sample's singletons")


def subsets(folder: Path, rng: np.random.Generator) -> Iterator[tuple[Integers, Integers]]:
    """Some of each table's samples, and as many others where there are enough."""
    for whole, share, _ in product(unit_tables(folder).values(), SHARES, range(REPEATS)):
        rows = rng.permutation(np.flatnonzero(np.diff(whole.indptr)))[: MOST_CELLS // whole.shape[1]]
        if (size := int(share * rows.size)) >= LEAST_SAMPLES:
            yield whole[rows[:size]].toarray(), whole[rows[size : 2 * size]].toarray()


def single_samples(folder: Path, rng: np.random.Generator) -> Iterator[Integers]:
    for path, n in product(sorted(folder.glob("*.tsv")), SIZES):
        if 2 * n < (whole := read_table(path)).n:
            table = thin(whole, 2 * n / whole.n, rng)
            yield np.repeat(table.counts, table.categories)[None]


def verdict(
    counts: Integers, name: str, presences: bool = False, answer: int | None = None
) -> tuple[CountTable, Context]:
    """Only reads are denoised."""
    samples, labels = (list(map(str, range(size))) for size in counts.shape)
    table = CountTable(csr_array(counts), samples, labels, incidence=presences)
    context = Context(Options(min_count=answer), brief=True, sequences="denoiser" in name)
    return table, judged(table, table.each_sample(), table.pooled(), context)


def deeper(table: CountTable, context: Context, shown: Integers, hidden: Integers) -> Iterator[tuple[Interval, int]]:
    """The forecasts of the first samples and the pool, each with the categories that were never drawn before."""
    rows = np.flatnonzero(table.counts.sum(axis=1))[:SAMPLES_FORECAST]
    every = table.each_sample()
    cases = [(every[row], shown[row], hidden[row]) for row in rows]
    cases += [(pool, shown.sum(axis=0), hidden.sum(axis=0))] if (pool := table.pooled()) else []
    found = run_batch([sample for sample, _, _ in cases], [context] * len(cases))
    for forecast, (_, before, after) in zip(found, cases, strict=True):
        if forecast:
            yield forecast.fit.new_after(after.sum()), np.count_nonzero(after[before == 0])


def main(folder: Path, tables: Path | None, seed: int) -> None:
    rng, asked, scores = np.random.default_rng(seed), defaultdict(list), defaultdict(list)
    cases = [*subsets(tables or folder / "forecast/units", rng)]
    cases += [] if tables else [(each, each[:0]) for each in single_samples(folder / "data/counts", rng)]
    for (whole, others), (name, kept) in product(cases, FILTERS.items()):
        presences, filtered = bool(whole.max() == 1), name != "none"
        if presences and "denoiser" in name:
            continue
        cut = kept(whole, rng.random(whole.shape))
        left, found = (np.count_nonzero(each.sum(axis=0)) for each in (cut, whole))
        if left < LEAST_CATEGORIES or (left == found if filtered else 1 not in whole.sum(axis=0)):
            continue
        _, context = verdict(cut, name, presences)
        asked[name].append(context.withheld)
        if presences or not filtered:
            continue
        if len(others) == len(whole):
            # The truth is what the same filter would leave of both halves.
            truth = kept(np.vstack([whole, others]), rng.random((2 * len(whole), whole.shape[1])))[len(whole) :]
            try:
                new = run(Sample.of_units("", csr_array(cut)), context).doubling
                scores[name, "samples"].append((new, np.count_nonzero(truth.sum(axis=0)[cut.sum(axis=0) == 0])))
            except NoEstimate:
                pass
        shown = rng.binomial(whole, 0.5)
        cut = kept(shown, rng.random(whole.shape))
        if LEAST_CATEGORIES <= np.count_nonzero(cut.sum(axis=0)) < np.count_nonzero(shown.sum(axis=0)):
            answer = 2 if name in ONLY_SINGLETONS else None
            scores[name, "items"] += deeper(*verdict(cut, name, answer=answer), shown, whole - shown)

    print("| filter | tables | asked about |\n|---|---|---|")
    for name in FILTERS:
        print(f"| {name} | {len(asked[name])} | {np.mean(asked[name]):.1%} |")
    print("\n| filter | further | forecasts | error | held | width |\n" + "|---" * 6 + "|")
    for (name, effort), rows in sorted(scores.items()):
        if rows:
            band = np.array([(new.estimate, new.lower, new.upper) for new, _ in rows]).T
            error, lower, upper = log_ratio(band, np.array([truth for _, truth in rows]))
            held, width = np.mean((lower <= 0) & (upper >= 0)), np.median(upper - lower)
            print(f"| {name} | {effort} | {len(rows)} | {np.abs(error).mean():.2f} | {held:.0%} | {width:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
