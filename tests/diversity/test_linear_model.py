"""The engine against theory, SciPy and simulation."""

from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from unseen.stats.study import design
from unseen.stats.study.depth import fair_depth, unfairly_cut
from unseen.stats.study.design import Design, Variable, holm
from unseen.stats.study.means import Fit
from unseen.stats.study.ordination import ellipse, permanova, spread

FIRST_LESS_SECOND = np.array([[1.0, -1]])


def factor(labels, blocks=None):
    return Design([Variable(np.asarray(labels), True)], [(0,)], blocks).term((0,))


def squares_of(points):
    return squareform(pdist(np.reshape(points, (len(points), -1)), "sqeuclidean"))


def test_a_lone_factor_is_welchs_test():
    rng = np.random.default_rng(0)
    groups = [rng.normal(mean, scale, size) for mean, scale, size in ((0, 1, 14), (1, 3, 9), (0.5, 2, 11))]
    fit = Fit(np.concatenate(groups)[:, None], factor(np.repeat(range(3), [14, 9, 11])))
    anova, (ours,) = stats.f_oneway(*groups, equal_var=False), fit.tests(rng, permute=True)
    assert (ours.f, ours.p_value) == (approx(anova.statistic), approx(anova.pvalue, abs=0.03))
    (gap, p_value), theirs = fit.estimates(np.array([[1.0, -1, 0]]), 0.9), stats.ttest_ind(*groups[:2], equal_var=False)
    assert (gap.lower.item(), gap.upper.item(), p_value.item()) == approx(
        (*theirs.confidence_interval(0.9), theirs.pvalue)
    )


def test_within_pairs_it_is_the_paired_test():
    rng = np.random.default_rng(1)
    before = rng.normal(0, 10, 8)
    after = before + rng.normal(0.7, 1, 8)
    term, paired = factor(np.repeat([0, 1], 8), np.tile(range(8), 2)), stats.ttest_rel(before, after)
    fit = Fit(np.r_[before, after][:, None], term)
    assert np.ravel(fit.estimates(FIRST_LESS_SECOND, 0.95)[0][1:]) == approx(paired.confidence_interval())
    assert fit.tests(rng, permute=False)[0].p_value == approx(paired.pvalue)
    flips = abs(np.array(list(product((1, -1), repeat=8))) @ (before - after))
    assert fit.tests(rng, permute=True)[0].p_value == approx((flips >= flips[0] - 1e-9).mean(), abs=0.01)
    assert term.least_p_value == approx(2 / 2**8)


def test_replicates_without_spread_claim_no_certainty():
    fit = Fit(np.array([[3.0, 5], [3, 5], [4, 5], [4, 5]]), factor([0, 0, 1, 1]))
    assert np.isnan(fit.estimates(FIRST_LESS_SECOND, 0.95)[0].lower).all()
    apart, alike = fit.tests(np.random.default_rng(0), permute=False)
    assert np.isnan([apart.f, alike.f, alike.p_value]).all() and apart.p_value == approx(1 / 3)


@pytest.mark.parametrize("seed", range(4))
def test_each_term_is_what_it_adds_to_those_that_do_not_contain_it(monkeypatch, seed):
    monkeypatch.setattr(design, "PERMUTATIONS", 9)
    rng = np.random.default_rng(seed)
    a, b, x, y = rng.integers(2, size=40), rng.integers(3, size=40), rng.normal(5e6, 1e3, 40), rng.normal(size=40)
    model = Design([Variable(a, True), Variable(b, True), Variable(x, False)], [(0,), (1,), (0, 1), (2,)])
    A, B, AB, X = np.eye(2)[a], np.eye(3)[b], np.eye(6)[3 * a + b], x[:, None] - x.mean()

    def left(*parts):
        columns = np.hstack(parts)
        return ((y - columns @ np.linalg.lstsq(columns, y)[0]) ** 2).sum(), 40 - np.linalg.matrix_rank(columns)

    for own, added, others in zip(model.terms, (A, B, AB, X), ((B, X), (A, X), (A, B, X), (AB,)), strict=True):
        (before, more), (after, freedom) = left(*others), left(added, *others)
        f, r2 = (before - after) / (more - freedom) / (after / freedom), (before - after) / (40 * y.var())
        expected = f, freedom, r2, r2 * (1 - 1 / f)
        assert Fit(y[:, None], model.term(own)).tests(rng, permute=False)[0][:4] == approx(expected)
        assert permanova(squares_of(y), model.term(own), rng)[0][:4] == approx(expected)


def test_a_gradient_is_a_regression():
    rng = np.random.default_rng(2)
    x, y = rng.normal(size=(2, 15))
    fit, theirs = Fit(y[:, None], Design([Variable(x, False)], [(0,)]).term((0,))), stats.linregress(x, y)
    slope, p_value = fit.estimates(np.array([[0, 1 / x.std()]]), 0.95)
    assert (slope.estimate.item(), p_value.item()) == approx((theirs.slope, theirs.pvalue))
    assert fit.tests(rng, permute=False)[0].p_value == approx(theirs.pvalue)


def test_on_a_line_permanova_is_anova_and_spread_is_levenes_test():
    rng = np.random.default_rng(5)
    groups = [rng.normal(mean, scale, size) for mean, scale, size in ((0, 1, 9), (0.8, 1, 12), (0.3, 1.5, 15))]
    squares, term = squares_of(np.concatenate(groups)), factor(np.repeat(range(3), [9, 12, 15]))
    (ours, _), anova = permanova(squares, term, rng), stats.f_oneway(*groups)
    assert (ours.f, ours.p_value) == (approx(anova.statistic), approx(anova.pvalue, abs=0.02))
    assert spread(squares, term, rng).unadjusted_f == approx(stats.levene(*groups, center="mean")[0])


def test_f2_is_permanova_for_equal_groups_and_welchs_t_on_a_line():
    rng = np.random.default_rng(3)
    test, robust = permanova(squares_of(rng.normal(size=(12, 3))), factor(np.arange(12) % 3), rng)
    assert robust == test.p_value
    values, term = rng.normal(size=20) * np.repeat([3, 1], [5, 15]), factor(np.repeat([0, 1], [5, 15]))
    welch = Fit(values[:, None], term).tests(rng, permute=True)[0]
    assert permanova(squares_of(values), term, rng)[1] == approx(welch.p_value, abs=0.02)


def test_unequal_spread_fools_permanova_and_not_f2_and_unlike_places_do_not_fool_the_test_of_spread(monkeypatch):
    monkeypatch.setattr(design, "PERMUTATIONS", 99)
    rng, labels = np.random.default_rng(4), np.repeat([0, 1], [6, 24])
    term, found = factor(labels), []
    for points in rng.normal(size=(150, 30, 8)):
        test, robust = permanova(squares_of(points * np.where(labels, 1, 1.8)[:, None]), term, rng)
        found.append((test.p_value, robust, spread(squares_of(points + 3 * labels[:, None]), term, rng).p_value))
    plain, robust, of_spread = (np.array(found) <= 0.05).mean(axis=0)
    assert plain > 0.25 and robust <= 0.1 and of_spread <= 0.1


def test_subjects_are_tested_as_their_centroids():
    rng, subjects = np.random.default_rng(6), np.repeat(range(8), [2, 3, 4, 1, 5, 2, 3, 3])
    points = rng.normal(size=(subjects.size, 4))
    centroids = [points[subjects == each].mean(axis=0) for each in range(8)]
    ours = permanova(squares_of(points), factor(subjects % 2, subjects), np.random.default_rng(0))[0]
    assert ours == approx(permanova(squares_of(centroids), factor(np.arange(8) % 2), np.random.default_rng(0))[0])


def test_a_missed_visit_neither_moves_a_subject_nor_costs_a_replicate():
    rng = np.random.default_rng(8)
    subjects, visits = np.divmod(np.flatnonzero(rng.random(80) < 0.7), 10)
    own = rng.normal(size=8)
    model = Design([Variable(subjects % 2, True), Variable(visits, True)], [(0,), (1,)], subjects)
    (ours,) = Fit((own[subjects] + 5 * visits)[:, None], model.term((0,))).tests(rng, permute=False)
    assert ours.p_value == approx(stats.ttest_ind(own[::2], own[1::2], equal_var=False).pvalue)


def test_an_ellipse_holds_its_share():
    points = np.random.default_rng(7).multivariate_normal([3, 1], [[4, 1.5], [1.5, 1]], 4000).T
    centre, inverse = points.mean(axis=1, keepdims=True), np.linalg.inv(np.cov(points))
    on, each = (((x - centre) * (inverse @ (x - centre))).sum(axis=0) for x in (ellipse(points, 0.9), points))
    assert on == approx(on[0]) and (each < on[0]).mean() == approx(0.9, abs=0.02)


def test_random_groups_keep_their_verdict_and_a_thinned_one_lowers_the_depth():
    rng, groups = np.random.default_rng(0), np.arange(100) % 5
    for sizes in rng.lognormal(7, 1, (100, 100)).round():
        depth = int(np.quantile(sizes, 0.1))
        assert not unfairly_cut(groups, sizes, sizes >= fair_depth(groups, sizes, depth, 5))[0].size
        sizes[groups == 1] //= 10
        kept = sizes >= fair_depth(groups, sizes, depth, 5)
        assert kept[groups == 1].mean() > (sizes >= depth)[groups == 1].mean()


def test_holm():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005, 0.9])) == approx([0.04, 0.09, 0.09, 0.025, 0.9])
