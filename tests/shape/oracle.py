"""The tree models done literally: every leaf is built and every item placed."""

import numpy as np
from scipy import stats


def split_one_by_one(q, rng, ways=2, beta=None, bias=0.0):
    """The shares of a tree's leaves, by the paper's own words: pick a leaf, split it, repeat."""
    shares = np.ones(q)
    for size in range(1, q, ways - 1):
        if bias:
            odds = np.cumsum(shares[:size] ** bias)
            leaf = odds.searchsorted(rng.random() * odds[-1])
        else:
            leaf = int(rng.random() * size)
        parent = shares[leaf]
        shares[leaf] *= 1 / ways if beta is None else rng.beta(beta, beta)
        shares[size : size + ways - 1] = (parent - shares[leaf]) / (ways - 1)
    return shares


def binary_shares(q, trees, rng):
    """The same for many trees of the main model at once, one a row."""
    shares, rows = np.ones((q, trees)), np.arange(trees)
    for size in range(1, q):
        leaves = rng.integers(size, size=trees)
        shares[size] = shares[leaves, rows] = shares[leaves, rows] / 2
    return shares.T


def fill(shares, n, rng):
    """The positive counts, largest first."""
    weights = shares * 2 ** rng.uniform(-1, 1, shares.size)
    counts = rng.multinomial(n, weights / weights.sum())
    return np.sort(counts[counts > 0])[::-1]


def realizations(n, k, q, wanted, tolerance, rng, **variant):
    kept = []
    while len(kept) < wanted:
        trees = [split_one_by_one(q, rng, **variant)] if variant else binary_shares(q, 500, rng)
        filled = (fill(shares, n, rng) for shares in trees)
        kept += [counts for counts in filled if abs(counts.size - k) <= tolerance * k]
    return kept[:wanted]


def divergence(data, model):
    ranks = min(len(data), len(model))
    return stats.entropy(np.sort(data)[::-1][:ranks], np.sort(model)[::-1][:ranks])
