import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from scipy import sparse, stats
from scipy.spatial.distance import pdist, squareform

from tests.diversity.studies import analyse, draw, notes, table_of
from unseen.analysis.options import OptionError
from unseen.analysis.study import matching, turnover
from unseen.stats.study import dissimilarity, overlap
from unseen.stats.study.ordination import principal_coordinates
from unseen.stats.study.overlap import Community


def bray_curtis(rows, depth):
    return dissimilarity.bray_curtis(sparse.csr_array(np.array(rows, dtype=np.int64)), depth)


def random_counts(rng, samples, categories, scale):
    counts = rng.poisson(scale * rng.lognormal(0, 1.5, (samples, categories))) * (
        rng.random((samples, categories)) < 0.6
    )
    counts[:, 0] += 2
    return counts


def by_definition(first, second, depth):
    steps = np.arange(depth)[:, None]
    above = [stats.hypergeom.pmf(steps + 1, x.sum(), x, depth)[::-1].cumsum(axis=0) for x in (first, second)]
    return 1 - (above[0] * above[1]).sum() / depth


def test_bray_curtis_is_the_mean_over_every_pair_of_subsamples():
    rows, depth = [[3, 2, 1, 0], [1, 0, 4, 2]], 3
    first, second = (
        [np.bincount(chosen, minlength=4) for chosen in combinations(np.repeat(range(4), row), depth)] for row in rows
    )
    mean = np.mean([1 - np.minimum(x, y).sum() / depth for x in first for y in second])
    assert bray_curtis(rows, depth) == approx(np.array([[0, mean], [mean, 0]]), abs=1e-12)
    shared, either = (
        np.mean([how(x, y).sum() for x in first for y in second]) for how in (np.logical_and, np.logical_or)
    )
    assert dissimilarity.jaccard(sparse.csr_array(rows), depth)[0, 1] == approx(1 - shared / either)


def test_bray_curtis_agrees_with_the_full_sum():
    rng = np.random.default_rng(0)
    for _ in range(12):
        rows = random_counts(rng, 3, 6, rng.choice([1, 8]))
        depth = int(rng.choice([rows.sum(axis=1).min(), rng.integers(1, rows.sum(axis=1).min())]))
        expected = [by_definition(a, b, depth) for a, b in combinations(rows, 2)]
        assert squareform(bray_curtis(rows, depth)) == approx(expected, abs=1e-7)


def test_samples_of_one_size_give_the_plain_index_however_the_work_is_split(monkeypatch):
    rng = np.random.default_rng(1)
    rows = rng.multinomial(500, rng.dirichlet(np.full(300, 0.05), 40))
    monkeypatch.setattr(dissimilarity, "ROWS_AT_ONCE", 7)
    monkeypatch.setattr(dissimilarity, "TERMS_PER_SAMPLE", 1)
    monkeypatch.setattr(dissimilarity, "LEAST_TERMS_AT_ONCE", 300)
    assert squareform(bray_curtis(rows, 500)) == approx(pdist(rows, "braycurtis"), abs=1e-12)
    assert squareform(dissimilarity.jaccard(sparse.csr_array(rows), None)) == approx(pdist(rows > 0, "jaccard"))


@pytest.mark.parametrize("costs", [(0, 1), (1, 0)], ids=["alone", "together"])
def test_categories_give_the_full_sum_alone_or_together(monkeypatch, costs):
    monkeypatch.setattr(dissimilarity, "_costs", lambda _, bounds, __: np.outer(costs, np.ones(bounds.size - 1)))
    monkeypatch.setattr(dissimilarity, "PANEL", 16)
    monkeypatch.setattr(dissimilarity, "ROWS_AT_ONCE", 2)
    rng = np.random.default_rng(8)
    rows = random_counts(rng, 5, 9, 15)
    depth = int(rows.sum(axis=1).min())
    expected = [by_definition(a, b, depth) for a, b in combinations(rows, 2)]
    assert squareform(bray_curtis(rows, depth)) == approx(expected, abs=1e-7)
    rows = rng.multinomial(900, rng.dirichlet(np.ones(6), 7))
    assert squareform(bray_curtis(rows, 900)) == approx(pdist(rows, "braycurtis"), abs=1e-12)


@pytest.mark.parametrize(("index", "depth"), [("bray_curtis", [100]), ("jaccard", [100]), ("morisita", [])])
def test_blocks_of_categories_bound_the_memory_and_change_no_number(monkeypatch, index, depth):
    counts, rows = sparse.csr_array(np.random.default_rng(9).poisson(0.5, (40, 20_000))), np.arange(1, 40)
    expected = getattr(dissimilarity, index)(counts[rows], *depth)
    monkeypatch.setattr(dissimilarity, "CELLS_AT_ONCE", 4000)
    tracemalloc.start()
    try:
        matrix = getattr(dissimilarity, index)(counts, *depth, rows)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert matrix == approx(expected, abs=1e-12)
    assert peak < counts.data.nbytes


@pytest.mark.parametrize("depth", [4000, 50_000, 9_000_000])
def test_large_counts_stay_within_the_stated_error(depth):
    rng = np.random.default_rng(2)
    rows = rng.multinomial([3 * depth, depth + 9, depth], [0.5, 0.26, 0.2, 0.0399, 0.0001])
    draws = [rng.multivariate_hypergeometric(row, depth, 20_000) for row in rows]
    simulated = [1 - np.minimum(x, y).sum(axis=1).mean() / depth for x, y in combinations(draws, 2)]
    assert squareform(bray_curtis(rows, depth)) == approx(simulated, abs=2e-4)


def test_the_largest_counts_need_no_more_room():
    rows = np.array([[6, 3, 1, 0], [2, 3, 4, 1]]) * 10**13
    assert bray_curtis(rows, 10**13)[0, 1] == approx(0.4, abs=2e-4)


def test_depth_does_not_move_the_mean_dissimilarity():
    rng = np.random.default_rng(3)
    shares = rng.dirichlet(np.ones(30), 2)
    rows = [rng.multinomial(size, shares[which], 150) for which, size in ((0, 40), (0, 2000), (1, 2000))]
    counts = sparse.csr_array(np.vstack(rows))
    for matrix in (dissimilarity.bray_curtis(counts, 40), dissimilarity.jaccard(counts, 40)):
        assert matrix[:150, 300:].mean() == approx(matrix[150:300, 300:].mean(), abs=0.012)


def test_principal_coordinates_recover_points_in_a_plane():
    points = np.random.default_rng(4).normal(size=(25, 2)) * [3, 1]
    axes = principal_coordinates(squareform(pdist(points)) ** 2)
    assert pdist(axes.points) == approx(pdist(points))
    assert axes.eigenvalues == approx(np.linalg.eigvalsh(np.cov(points.T) * 24)[::-1])
    assert axes.total == approx(axes.eigenvalues.sum())


def test_no_axis_explains_more_than_all():
    shares = np.exp(-((np.arange(30) - np.linspace(12, 18, 8)[:, None]) ** 2) / 40)
    ordination = analyse(table_of((3000 * shares).astype(int)), dissimilarity="morisita").turnover.ordination
    assert ordination.of_positive and 0.9 < sum(ordination.explained) <= 1


def test_bray_curtis_of_proportions():
    rows = np.array([draw(40, size, seed=size) for size in (200, 300, 900)])
    matrix = analyse(table_of(rows), dissimilarity="bray_curtis_proportions").turnover.matrix.square()
    assert squareform(matrix) == approx(pdist(rows / rows.sum(axis=1, keepdims=True), "braycurtis"), abs=1e-7)


def test_bray_curtis_of_samples_as_they_are(monkeypatch):
    monkeypatch.setattr(dissimilarity, "CELLS_AT_ONCE", 100)
    rng = np.random.default_rng(5)
    rows = random_counts(rng, 30, 60, 900) * (rng.random((30, 60)) < np.linspace(1, 0, 60))
    matrix = dissimilarity.plain_bray_curtis(sparse.csr_array(rows), np.arange(1, 30))
    assert squareform(matrix) == approx(pdist(rows[1:], "braycurtis"), abs=1e-12)


def test_estimates_of_overlap_are_nearer_the_truth_than_what_is_seen():
    rng = np.random.default_rng(7)
    p, q = (np.pad(rng.dirichlet(np.full(150, 3)), pad) for pad in ((0, 50), (50, 0)))
    truth = np.array(overlap.seen_similarity(Community(p, 0), Community(q, 0)))
    pairs = [[Community(rng.multinomial(350, x).astype(float), 350) for x in (p, q)] for _ in range(100)]
    seen, estimated = (
        np.mean([how(*pair) for pair in pairs], axis=0)
        for how in (overlap.seen_similarity, overlap.estimated_similarity)
    )
    assert (abs(estimated - truth) < abs(seen - truth) / 2).all()
    shared = np.array([overlap.shared_total(*pair, 0.95) for pair in pairs])
    assert shared[:, 0].mean() == approx(100, rel=0.1)
    assert ((shared[:, 1] <= 100) & (shared[:, 2] >= 100)).mean() >= 0.85


def test_two_samples_are_told_what_they_share():
    result = analyse(table_of({"north": [9, 5, 1, 1, 2, 1, 0], "south": [1, 0, 1, 2, 1, 8, 7]}), min_count=1)
    (pair,) = result.turnover.overlaps
    assert (pair.seen.shared.estimate, pair.seen.only_first, pair.seen.only_second) == (5, 1, 1)
    assert pair.estimated.shared.estimate > 5
    assert any("Of the 7 categories seen in north or south, 5 are in both" in answer for answer in result.answers)


def test_denoised_samples_get_no_estimate_of_what_they_share():
    rows = [np.where((x := draw(2000, 9000, seed)) > 1, x, 0) for seed in (1, 2)]
    assert analyse(table_of(rows)).turnover.overlaps[0].estimated is None


@pytest.mark.parametrize("index", ["bray_curtis", "jaccard", "morisita"])
def test_the_result_holds_the_matrix_of_the_samples_that_reach_the_depth(index):
    rows = np.array([draw(40, size, seed=size) for size in (200, 10, 300, 400)])
    result = analyse(table_of(rows), dissimilarity=index, depth=100).turnover
    kept = sparse.csr_array(rows[[0, 2, 3]])
    expected = getattr(dissimilarity, index)(kept, *([] if index == "morisita" else [100]))
    assert (result.samples, [each.name for each in result.left_out]) == (["s0", "s2", "s3"], ["s1"])
    assert result.model_validate_json(result.model_dump_json()).matrix.square() == approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    "rows", [[[9, 0]] * 6, [[9, 0]] * 3 + [[0, 9]] * 3, np.repeat(np.eye(6, dtype=int), 5, axis=1)]
)
@pytest.mark.parametrize("index", ["bray_curtis", "morisita"])
def test_samples_that_are_all_alike_or_all_apart(rows, index):
    result = analyse(table_of(rows, metadata={"side": list("aaabbb")}), group_by="side", dissimilarity=index)
    assert (result.turnover.permanova.p_value or 1) > 0.08
    assert (result.groups.tests["q0"].f, result.groups.tests["q0"].p_value) == (None, None)


def test_what_turnover_cannot_do_is_said(monkeypatch):
    rows = [draw(20, 100, seed) for seed in range(4)]
    with pytest.raises(OptionError, match="needs counts"):
        analyse(table_of(rows, incidence=True), dissimilarity="morisita")
    with pytest.raises(OptionError, match="two or more samples"):
        analyse(table_of(rows[:1]), dissimilarity="jaccard")
    monkeypatch.setattr(turnover, "MOST_FOR_TURNOVER", 3)
    assert "at most 3 samples" in notes(analyse(table_of(rows)))["not_applicable"]


def test_a_study_too_deep_gets_a_depth_that_can_be_computed(monkeypatch):
    table = table_of([draw(40, 300_000 + 50_000 * seed, seed) for seed in range(8)])
    monkeypatch.setattr(matching, "MOST_SECONDS", dissimilarity.bray_curtis_seconds(table.counts, 3000))
    result = analyse(table)
    assert result.turnover.depth == result.comparison.by_size.target == 2000
    assert "A depth of 2,000 would do" in notes(analyse(table, depth=300_000))["not_applicable"]
    with pytest.raises(OptionError, match="would do"):
        analyse(table, depth=300_000, dissimilarity="bray_curtis")
    assert analyse(table, dissimilarity="jaccard").turnover.depth == 300_000
