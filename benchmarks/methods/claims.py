"""How often a study's page claims a difference: on real tables where there is none, and where there is one.

python -m benchmarks.methods.claims DATA_FOLDER [--runs 250] [--cases NAME ...] [--studies NAME ...]

Each run is seeded, and goes through the parts that give the page its verdicts, with 199 permutations.
"""

import argparse
import json
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy import sparse, special, stats
from threadpoolctl import threadpool_limits

from benchmarks.methods.studies import labels_of, rows_of, study
from unseen.analysis.context import Context
from unseen.analysis.options import Options
from unseen.analysis.study import groups, turnover
from unseen.analysis.study.matching import Matching
from unseen.data import CountTable
from unseen.stats.study import design, dissimilarity
from unseen.stats.table import NoEstimate

# Each with a column of two groups that really differ, and a column to confound with.
STUDIES = {
    "mite": ("Topo", "WatrCont"),
    "moving_pictures": ("Subject", "BodySite"),
    "throat": ("SmokingStatus", "Age"),
    "invasion": ("group", "group"),
}
CASES = (
    *("random", "thinned", "subjects", "confounded", "spread 1.35", "spread 1.8", "five random", "five, thinned"),
    *("real", "real, thinned", "real, 6 and 24"),
)


def thinned(table: CountTable, rows: np.ndarray, rng: np.random.Generator) -> CountTable:
    """Each item of these samples is kept one time in five."""
    counts = table.counts.copy()
    chosen = np.repeat(rows, np.diff(counts.indptr))
    counts.data[chosen] = rng.binomial(counts.data[chosen], 0.2)
    counts.eliminate_zeros()
    return replace(table, counts=counts)


def repeated(table: CountTable, rng: np.random.Generator) -> CountTable:
    """Ten real samples are subjects. Each gives six samples, which are 20% to 90% its own and else another real one."""
    dense = table.counts.toarray()
    dense = dense[dense.sum(axis=1) >= 20]
    shares, own = dense / dense.sum(axis=1, keepdims=True), rng.uniform(0.2, 0.9)
    subjects = np.repeat(rng.choice(len(dense), 10, replace=False), 6)
    mixed = own * shares[subjects] + (1 - own) * shares[rng.choice(len(dense), 60)]
    counts = rng.multinomial(rng.choice(dense.sum(axis=1), 60), mixed / mixed.sum(axis=1, keepdims=True))
    return CountTable(
        sparse.csr_array(counts), list(map(str, range(60))), metadata={"who": [f"s{i}" for i in subjects]}
    )


def spread_out(stack: ExitStack, table: CountTable, scale: np.ndarray, rng: np.random.Generator) -> CountTable:
    """Real samples, each moved from the study's centroid by its scale, in both diversity and composition.

    No change to the counts would leave the centroid where it is, so the values that the tests are given are changed.
    """
    matching = Matching(table, Context(Options()))
    rows = matching.rows_but(matching.too_small(matching.depth))
    chosen = rng.choice(rows.size, scale.size)
    squares = dissimilarity.bray_curtis(table.counts, matching.depth, rows) ** 2
    means = squares.mean(axis=0)
    products = ((means + means[:, None] - means.mean() - squares) / 2)[np.ix_(chosen, chosen)] * np.outer(scale, scale)
    matrix = np.sqrt((np.add.outer(products.diagonal(), products.diagonal()) - 2 * products).clip(0))
    values = groups._hill_numbers(matching, rows)
    values = values.mean(axis=0) + (values[chosen] - values.mean(axis=0)) * scale[:, None]
    stack.enter_context(patch.object(turnover, "_dissimilarities", return_value=matrix))
    stack.enter_context(patch.object(groups, "_hill_numbers", return_value=values))
    return replace(rows_of(table, rows[chosen]), samples=list(map(str, range(scale.size))))


def outcomes(table: CountTable, real: str, covariate: str, case: str, seed: int) -> dict[str, bool]:
    """What the page would claim of one seeded study. Only the cases called real have a difference to find."""
    rng, size, options = np.random.default_rng(seed), len(table.samples), {}
    labels, kept = rng.permutation(size) % (5 if "five" in case else 2), {}
    with ExitStack() as stack:
        # The groups' forecasts would take most of the time, and bear on no test.
        stack.enter_context(patch.object(groups, "Survey", wraps=groups.Survey, side_effect=NoEstimate))
        if case.startswith("real"):
            labels = (labels_of(table, real) + seed) % 2
            sizes = enumerate((6, 24) if "24" in case else (12, 12))
            rows = np.hstack([rng.permutation(np.flatnonzero(labels == label))[:size] for label, size in sizes])
            table, labels = rows_of(table, rows), labels[rows]
        if "thinned" in case:
            table = thinned(table, labels == 1, rng)
        elif case == "subjects":
            table, labels = repeated(table, rng), np.arange(60) // 30
            kept = table.metadata
        elif case == "confounded":
            values, options = table.metadata[covariate], {"adjust_for": covariate}
            scores = np.array(values, dtype=float) if values[0][0].isdigit() else labels_of(table, covariate)
            labels, kept = 1 * (rng.random(size) < special.expit(stats.zscore(scores))), {covariate: values}
        elif case.startswith("spread"):
            labels = np.repeat([0, 1], [6, 24])
            table, options = spread_out(stack, table, np.where(labels, 1, float(case[7:])), rng), {"depth": 5}
        table = replace(table, metadata={**kept, "g": [f"g{label}" for label in labels]})
        context = Context(Options(group_by="g", seed=seed, **options))
        try:
            diversity, composition = groups.run(table, context), turnover.run(table, context)
        except NoEstimate:
            return {"withheld": True}
    first, spread = composition.permanova, composition.dispersion
    return {order: test.verdict == "differs" for order, test in diversity.tests.items()} | {
        "composition": first.verdict == "differs",
        "plain PERMANOVA": (first.p_value or 1) <= 0.05,
        "spread": bool(spread and spread.differs),
        "withheld": first.verdict in ("unfair", "too_few"),
        "subjects found": diversity.within is not None,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=250, help="of each case on each study")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=list(STUDIES))
    arguments = parser.parse_args()
    folder, runs, design.PERMUTATIONS = arguments.folder / "data" / "studies", arguments.runs, 199
    files = json.loads((folder / "reference.json").read_text())["studies"]
    tables = {name: study(folder, files[name]["files"]) for name in arguments.studies}
    for case in arguments.cases:
        whole = Counter()
        for name, table in tables.items():
            own = Counter()
            for seed in range(runs):
                own.update({key: int(was) for key, was in outcomes(table, *STUDIES[name], case, seed).items()})
            whole.update(own)
            _print(case, name, own, runs)
        _print(case, "all", whole, runs * len(tables))


def _print(case: str, name: str, counts: Counter, runs: int) -> None:
    print(f"{case:14} {name:16}", *(f" {key} {count / runs:5.1%}" for key, count in counts.items()), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
