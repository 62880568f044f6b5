"""The fast sampler against the literal one, by two-sample Kolmogorov-Smirnov tests."""

from functools import cache, partial

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from tests.shape import oracle
from tests.shape.samples import counts_of
from unseen.stats.ranks import divergences
from unseen.stats.table import FrequencyTable, NoEstimate
from unseen.stats.tree import realizations
from unseen.stats.tree.depth import Splitting, leaves_for, mean_profile
from unseen.stats.tree.realizations import BiasedTrees, UniformTrees, biased_leaves_for, realize

SAMPLES = {
    "well sampled": FrequencyTable.from_counts(1 + np.random.default_rng(0).lognormal(5.5, 2, 400)),
    "poorly sampled": FrequencyTable.from_counts(np.ceil(300 / np.arange(1, 601))),
    "tiny": FrequencyTable.from_counts([14, 9, 5, 3, 2, 2, 1, 1, 1, 1]),
}
# Of each comparison. There are some forty, so that all pass by chance 24 times in 25.
SIGNIFICANCE = 1e-3


def statistics_of(curves, table):
    singletons = (curves.widths * (curves.counts == 1)).sum(axis=1)
    return [curves.counts[:, 0], singletons, curves.categories, divergences(table, curves).round(9)]


def literal_statistics(table, q, wanted, tolerance, **variant):
    kept = oracle.realizations(table.n, table.k, q, wanted, tolerance, np.random.default_rng(1), **variant)
    data = counts_of(table)
    return np.transpose([(one[0], np.sum(one == 1), one.size, oracle.divergence(data, one).round(9)) for one in kept])


def p_values(fast, literal):
    names = ("top count", "singletons", "occupied", "KL")
    return {name: stats.ks_2samp(a, b, method="asymp").pvalue for name, a, b in zip(names, fast, literal, strict=True)}


@cache
def main_model(name):
    table = SAMPLES[name]
    q = round(leaves_for(table.n, table.k))
    return q, literal_statistics(table, q, 700, 0.01)


def compare_main_model(name):
    table, (q, literal) = SAMPLES[name], main_model(name)
    kept = realize(UniformTrees(q), table.n, table.k, 1500, 0.01, np.random.default_rng(2))
    return p_values(statistics_of(kept.curves, table), literal)


@pytest.mark.parametrize("name", SAMPLES)
def test_fast_sampler_matches_the_literal_one(name):
    found = compare_main_model(name)
    assert min(found.values()) > SIGNIFICANCE, found


@pytest.mark.parametrize("name", ["well sampled", "poorly sampled"])
def test_the_comparison_fails_without_smearing(name, monkeypatch):
    monkeypatch.setattr(realizations, "SMEAR", 0)
    assert min(compare_main_model(name).values()) < SIGNIFICANCE / 100


@pytest.mark.parametrize(
    ("trees", "variant"),
    [
        (UniformTrees(401, Splitting(ways=3)), {"ways": 3}),
        (UniformTrees(401, Splitting(ways=9)), {"ways": 9}),
        (UniformTrees(401, Splitting(beta=1.0)), {"beta": 1.0}),
        (BiasedTrees(401, 0.5), {"bias": 0.5}),
    ],
)
def test_variants_match_their_literal_ones(trees, variant):
    table = FrequencyTable.from_counts(np.ceil(500 / np.arange(1, 301)))
    kept = realize(trees, table.n, table.k, 1000, 1, np.random.default_rng(3))
    found = p_values(statistics_of(kept.curves, table), literal_statistics(table, 401, 400, 1, **variant))
    assert min(found.values()) > SIGNIFICANCE, found


@pytest.mark.parametrize("trees", [partial(UniformTrees, rule=Splitting(beta=1e6)), partial(BiasedTrees, bias=0)])
def test_variants_give_the_main_model_back(trees):
    table, (q, literal) = SAMPLES["poorly sampled"], main_model("poorly sampled")
    kept = realize(trees(q), table.n, table.k, 100, 0.01, np.random.default_rng(4))
    found = p_values(statistics_of(kept.curves, table), literal)
    assert min(found.values()) > SIGNIFICANCE, found


@pytest.mark.parametrize("q", [1, 2, 90, 5000, 10**9, 10**13])
def test_grown_trees_have_q_leaves_and_the_mean_profile(q):
    profiles = UniformTrees(q).grow(600, np.random.default_rng(5))
    # Vast trees leave out their deepest leaves, which no item could reach.
    assert profiles.sum(axis=1) == approx(q, rel=0 if q < 100 else 1e-3)
    assert profiles @ 0.5 ** np.arange(profiles.shape[1]) == approx(1, abs=0.1)
    expected = mean_profile(q)[: profiles.shape[1]]
    common = expected > 0.01 * q
    assert profiles.mean(axis=0)[common] == approx(expected[common], rel=0.1)


@pytest.mark.parametrize(("n", "k"), [(959, 473), (10**6, 990_000), (10**9, 10**8), (10**15, 10**9), (10**15, 50)])
def test_realizations_hold_n_items_in_about_k_leaves(n, k):
    kept = realize(UniformTrees(round(leaves_for(n, k))), n, k, 30, 0.01, np.random.default_rng(6))
    assert kept.tolerance == 0.01
    assert kept.curves.categories == approx(np.full(30, k), rel=0.01)
    assert (kept.curves.counts * kept.curves.widths).sum(axis=1) == approx(n, rel=5e-3 if n > 1000 else 0)


def test_an_unreachable_tolerance_gives_the_nearest_trees():
    n, k = 10**8, 10**7
    kept = realize(UniformTrees(round(leaves_for(n, k))), n, k, 10, 0, np.random.default_rng(7))
    assert 0 < kept.tolerance == np.abs(kept.curves.categories - k).max() / k < 5e-4


def test_limits_are_refused():
    rng = np.random.default_rng(8)
    with pytest.raises(NoEstimate, match="most that can be simulated"):
        realize(UniformTrees(10**19), 10**6, 10**6 - 1, 10, 0.01, rng)
    with pytest.raises(NoEstimate, match="anything near"):
        realize(UniformTrees(16, Splitting(ways=16)), 1000, 2, 10, 0.01, rng)
    with pytest.raises(NoEstimate, match="limit for this variant"):
        biased_leaves_for(10**14, 10**13, 0.5)
