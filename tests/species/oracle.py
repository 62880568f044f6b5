"""Extreme tables, and the urn done literally."""

from collections import defaultdict

import numpy as np

from unseen.stats.table import FrequencyTable

HUGE = FrequencyTable.from_pairs([(1, 6 * 10**8), (2, 2 * 10**8), (7, 10**8), (10**5, 10**6), (10**12, 999)])


def enumerate_urn(counts, sigma, theta, draws):
    """Every outcome of the further draws: (old counts, new counts) to its probability."""
    states = {(tuple(counts), ()): 1.0}
    for _ in range(draws):
        following = defaultdict(float)
        for (old, new), chance in states.items():
            both = old + new
            total = theta + sum(both)
            following[old, (*new, 1)] += chance * (theta + sigma * len(both)) / total
            for i, count in enumerate(both):
                grown = (*both[:i], count + 1, *both[i + 1 :])
                following[grown[: len(old)], grown[len(old) :]] += chance * (count - sigma) / total
        states = following
    return states


def simulate_new(prior, draws, runs, rng):
    new = np.zeros(runs)
    for drawn in range(draws):
        new += rng.random(runs) < (prior.theta + prior.sigma * (prior.table.k + new)) / (
            prior.theta + prior.table.n + drawn
        )
    return new


def partitions(n):
    """The block sizes of every partition of n labelled items."""
    if n == 0:
        yield ()
        return
    for blocks in partitions(n - 1):
        yield (*blocks, 1)
        for i, size in enumerate(blocks):
            yield (*blocks[:i], size + 1, *blocks[i + 1 :])


def random_table(rng):
    """A table with 1 < k < n, of any size up to 1e15 items."""
    while True:
        rows, digits = rng.integers(1, 5), rng.choice([1, 2, 4, 8, 14.3])
        counts = (10 ** rng.uniform(0, rng.choice([0.6, 1, digits]), rows)).astype(np.int64)
        categories = np.maximum(1, 10 ** rng.uniform(-1, digits, rows) / counts).astype(np.int64)
        table = FrequencyTable.from_pairs(np.column_stack([counts, categories]))
        if 1 < table.k < table.n:
            return table
