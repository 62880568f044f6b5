"""Samples whose future is known, and how forecasts of it are scored."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.data_folder import data_set
from benchmarks.forecasts.unit_cases import UnitCase
from unseen.stats.forecast.posterior import posteriors, projections
from unseen.stats.forecast.priors import PRIORS, Priors
from unseen.stats.forecast.thinning import thin
from unseen.stats.intervals import whole_limits
from unseen.stats.table import Floats, FrequencyTable

FACTORS = (2, 5, 10, 100)
# Added to forecast and truth alike, so that 0 against 2 is not an infinite error.
CUSHION = 5

POPULATIONS: dict[str, Callable[[np.random.Generator, int], Floats]] = {
    "equal": lambda rng, size: np.ones(size),
    "gamma, shape 4": lambda rng, size: rng.gamma(4, size=size),
    "exponential": lambda rng, size: rng.exponential(size=size),
    "lognormal, deviation 1": lambda rng, size: rng.lognormal(0, 1, size),
    "two groups": lambda rng, size: rng.choice([1.0, 7.0], size, p=[0.8, 0.2]),
    "three groups": lambda rng, size: rng.choice([1.0, 5.0, 25.0], size, p=[0.7, 0.25, 0.05]),
    "finite Zipf": lambda rng, size: 1 / np.arange(1, size + 1),
    # These too end abruptly, and are left out of `tune_forecast`.
    "finite Zipf, power 0.7": lambda rng, size: np.arange(1, size + 1) ** -0.7,
    "finite Zipf, power 1.3": lambda rng, size: np.arange(1, size + 1) ** -1.3,
    "log-uniform over 100-fold": lambda rng, size: 100 ** rng.uniform(size=size),
    "four groups": lambda rng, size: rng.choice([1.0, 3.0, 12.0, 100.0], size, p=[0.5, 0.3, 0.15, 0.05]),
    "two groups, 1 to 100": lambda rng, size: rng.choice([1.0, 100.0], size, p=[0.9, 0.1]),
    "the same, a fifth common": lambda rng, size: rng.choice([1.0, 100.0], size, p=[0.8, 0.2]),
}
# The sizes of the categories of a finite list.
LISTS = {"pairs": (2,), "fours": (4,), "twos and fours": (2, 4), "ones and twos": (1, 2), "one to six": range(1, 7)}
TUNING_POPULATIONS = list(POPULATIONS)[:7]


@dataclass(frozen=True)
class Case:
    # The data set or population that the sample came from.
    source: str
    factor: int
    table: FrequencyTable
    additional: int
    truth: int
    peers: dict[str, float] = field(default_factory=dict)
    # The sample and the further items together, where they are known.
    target: FrequencyTable | None = None


def stored_cases(folder: Path, name: str) -> list[Case]:
    cases = []
    for case in json.loads((folder / "forecast" / f"{name}_cases.json").read_text()):
        table = FrequencyTable.from_pairs(case["frequencies"])
        source, additional = case["name"].split("/")[0], case["target_size"] - table.n
        cases.append(Case(source, case["factor"], table, additional, case["new_categories"], case["peers"]))
    return cases


def fresh_cuts(folder: Path, sources: set[str], repeats: int, rng: np.random.Generator) -> Iterator[Case]:
    return cuts_of({source: data_set(folder, source) for source in sorted(sources)}, repeats, rng)


def cuts_of(wholes: dict[str, FrequencyTable], repeats: int, rng: np.random.Generator) -> Iterator[Case]:
    """Thin each data set to a target and that to a sample, at the three greatest depths that leave a few to find."""
    for (source, whole), factor in product(wholes.items(), FACTORS):
        shares = [
            share
            for share in 10.0 ** -np.arange(9)
            if whole.n * share / factor >= 80
            and whole.f @ ((1 - share / factor) ** whole.j - (1 - share) ** whole.j) >= 5
        ]
        for share in shares[:3] * repeats:
            jittered = share * np.exp(rng.uniform(-1, 1))
            target = thin(whole, jittered, rng) if jittered < 1 else whole
            sample = thin(target, 1 / factor, rng)
            yield Case(source, factor, sample, target.n - sample.n, target.k - sample.k, target=target)


def synthetic_cases(repeats: int, rng: np.random.Generator, sources: Iterable[str] = POPULATIONS) -> Iterator[Case]:
    for source, size, depth, factor in product(sources, (400, 4000, 40000), (0.4, 1, 3), FACTORS * repeats):
        rates = POPULATIONS[source](rng, size)
        n = int(size * depth)
        sample, more = rng.multinomial([n, n * (factor - 1)], rates / rates.sum())
        yield Case(
            source, factor, FrequencyTable.from_counts(sample), n * (factor - 1), np.count_nonzero(more[sample == 0])
        )


def list_cases(repeats: int, rng: np.random.Generator, source: str) -> Iterator[Case]:
    """A share of a list is shown, and the rest is to be forecast."""
    for size, factor in product((400, 4000, 40000), FACTORS * repeats):
        items = rng.choice(LISTS[source], size)
        shown = rng.multivariate_hypergeometric(items, items.sum() // factor)
        table = FrequencyTable.from_counts(shown)
        yield Case(source, factor, table, items.sum() - table.n, size - table.k)


def without_below(table: FrequencyTable, least: int) -> FrequencyTable:
    return FrequencyTable.from_pairs([row for row in table.pairs() if row[0] >= least])


def forecasts(cases: list[Case], priors: Priors = PRIORS, min_count: int = 1) -> Floats:
    """A band with one column a case."""
    fitted = posteriors([case.table for case in cases], [min_count] * len(cases), priors)
    return np.hstack([each.new for each in projections(fitted, [np.array([case.additional]) for case in cases], 0.95)])


def log_ratio(a: Floats, b: Floats) -> Floats:
    return np.log((np.maximum(a, 0) + CUSHION) / (np.maximum(b, 0) + CUSHION))


def print_header(title: str, factors: Sequence[int] = FACTORS) -> None:
    print(f"\n| {title} | " + " | ".join(f"×{factor}" for factor in factors) + " | all | held | width | score |")
    print("|---" * (len(factors) + 5) + "|")


def print_row(name: str, cases: Sequence[Case | UnitCase], forecasts: Floats, factors: Sequence[int] = FACTORS) -> None:
    """Mean error by factor. Given a band, also the share of truths held, the median width and the interval score."""
    truths, own = np.array([(case.truth, case.factor) for case in cases]).T
    errors = np.abs(log_ratio(forecasts[0], truths))
    cells = [f"{errors[own == factor].mean():.3f}" if factor in own else "" for factor in factors]
    cells += [f"{errors.mean():.3f}", "", "", ""]
    if len(forecasts) == 3:
        _, lower, upper = log_ratio(whole_limits(forecasts), truths)
        width, miss = upper - lower, np.maximum(np.maximum(lower, -upper), 0)
        cells[-3:] = f"{np.mean(miss == 0):.1%}", f"{np.median(width):.2f}", f"{np.mean(width + 40 * miss):.2f}"
    print(f"| {name} | " + " | ".join(cells) + " |", flush=True)
