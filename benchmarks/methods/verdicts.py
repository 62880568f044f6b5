"""How often each model of shape is ruled out, on samples that each model made.

python -m benchmarks.methods.verdicts [--samples 200] [--categories 100 1000 10000] [--min-count 1] [--truths NAME ...]

Every sample has parameters of its own, and is drawn literally, by none of Unseen's code. A row is a truth, and a
column the percentage of its samples on which that model was ruled out. The last two columns are how often the
likeliest was said to fit badly, and how often the null test rejected the tree.
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special
from threadpoolctl import threadpool_limits

from unseen.analysis.context import Context
from unseen.analysis.options import Options
from unseen.analysis.shape.result import MODEL_LABELS
from unseen.analysis.shape.run import run_batch
from unseen.data import Sample
from unseen.stats.table import FrequencyTable

Generator = np.random.Generator


def tree(k: int, least: int, rng: Generator) -> np.ndarray:
    """All the counts of one tree, of which about k are occupied."""
    q, depths = int(k * rng.uniform(1.2, 2.5)), [0]
    for pick in (rng.random(q - 1) * np.arange(1, q)).astype(int).tolist():
        depths[pick] += 1
        depths.append(depths[pick])
    weights = np.exp2(rng.uniform(-1, 1, q) - depths)
    return rng.multinomial(int(least / np.sort(weights)[-k] * weights.sum() * 0.8), weights / weights.sum())


def independent(law: Callable[[Generator], Callable[[int], np.ndarray]]) -> Callable[..., np.ndarray]:
    def sample(k: int, least: int, rng: Generator) -> np.ndarray:
        draw, counts = law(rng), np.zeros(0, dtype=np.int64)
        while counts.size < k:
            counts = np.append(counts, (more := draw(4 * k))[(more >= least) & (more < 1e13)])
        return counts[:k]

    return sample


def cut_off_law(rng: Generator) -> Callable[[int], np.ndarray]:
    r, cutoff = -rng.uniform(0.2, 0.8), 10 ** rng.uniform(1.5, 3)
    j = np.arange(1, 30 * cutoff)
    weights = np.exp(special.gammaln(j + r) - special.gammaln(j + 1) - j / cutoff)
    return lambda size: 1 + rng.choice(j.size, size, p=weights / weights.sum())


def poisson_lognormal(rng: Generator) -> Callable[[int], np.ndarray]:
    mu, sigma = rng.uniform(-2, 3), rng.uniform(1, 2.5)
    return lambda size: rng.poisson(rng.lognormal(mu, sigma, size))


TRUTHS = {
    "random_tree": tree,
    "poisson_lognormal": independent(poisson_lognormal),
    "power_law": independent(lambda rng: partial(rng.zipf, rng.uniform(1.5, 2.5))),
    "power_law_cutoff": independent(cut_off_law),
    "log_series": independent(lambda rng: partial(rng.logseries, 1 - 10 ** -rng.uniform(1, 3))),
    "negative_binomial": independent(
        lambda rng: partial(rng.negative_binomial, 10 ** rng.uniform(-0.7, 0.5), 10 ** -rng.uniform(1, 2.5))
    ),
    "geometric": independent(lambda rng: partial(rng.geometric, 10 ** -rng.uniform(0.5, 2))),
}


def verdicts(counts: np.ndarray, least: int, seed: int) -> list[bool]:
    # These make the comparison by KL quick. The tree's tests still simulate 39 trees, their least.
    context = Context(Options(seed=seed, tolerance=0.1, realizations=2), min_count=least)
    (shape,) = run_batch([Sample("", FrequencyTable.from_counts(counts[counts >= least]))], [context])
    rejected = bool(shape.null_test and shape.null_test.rejected)
    return [*(name not in shape.plausible for name in TRUTHS), shape.likeliest.fit == "bad", rejected]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--categories", type=int, nargs="+", default=(100, 1000, 10_000))
    parser.add_argument("--min-count", type=int, default=1)
    parser.add_argument("--truths", nargs="+", choices=TRUTHS, default=TRUTHS)
    parser.add_argument("--exponent", type=float, help="of every power law, instead of 1.5 to 2.5")
    given = parser.parse_args()
    if given.exponent:
        TRUTHS["power_law"] = independent(lambda rng: partial(rng.zipf, given.exponent))
    print("| truth | k |", " | ".join(MODEL_LABELS[name] for name in TRUTHS), "| bad fit | null test |")
    print("|---" + "|---:" * (len(TRUTHS) + 3) + "|")
    for name in given.truths:
        for k in given.categories:
            rng, least = np.random.default_rng([k, list(TRUTHS).index(name)]), given.min_count
            found = [verdicts(TRUTHS[name](k, least, rng), least, seed) for seed in range(given.samples)]
            rates = " | ".join(f"{rate:.1f}" for rate in 100 * np.mean(found, axis=0))
            print(f"| {MODEL_LABELS[name]} | {k:,} | {rates} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
