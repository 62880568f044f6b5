import mpmath
import numpy as np
import pytest
from pytest import approx

from tests.diversity.samples import ALL_SINGLETONS, ANT_UNITS, ANTS, NO_DOUBLETONS, NO_SINGLETONS, SPIDERS
from unseen.stats.diversity import richness as estimators
from unseen.stats.diversity.chao import chao_new_categories
from unseen.stats.diversity.standardise import at_sizes, own_coverage
from unseen.stats.diversity.survey import Survey
from unseen.stats.table import FrequencyTable


def richness(table, units=None):
    return {name: total._make(np.ravel(total)) for name, total in estimators.richness(Survey(table, units)).items()}


def fisher_alpha(table):
    return estimators.fisher_alpha(Survey(table))[0]


def sample_coverage(table, units=None):
    return own_coverage(Survey(table, units))[0]


@pytest.mark.parametrize(
    ("table", "name", "spader"),
    [
        (SPIDERS, "chao1", (43.8928571429, 14.3055777084, 30.5110481330, 96.9711639730)),
        (SPIDERS, "chao1_bias_corrected_spader", (39.1214285714, 10.1683560852, 29.4215002981, 76.3205933782)),
        (SPIDERS, "ace", (48.4152290303, 14.3210295702, 33.1208535858, 96.5593067502)),
        (SPIDERS, "ace1", (67.4617315477, 32.6900045818, 36.6123509041, 187.9881587476)),
        (SPIDERS, "jackknife1", (37.9285714286, 4.8771035929, 31.5198366743, 51.7780845201)),
        (SPIDERS, "jackknife2", (45.8570002851, 8.4179797091, 34.9508983142, 70.0514958926)),
        (NO_DOUBLETONS, "chao1", (44.7021276596, 21.1129390426, 24.3531973038, 121.3638359160)),
        (NO_SINGLETONS, "chao1", (14, 0.8513279903, 14, 16.6997749141)),
        (NO_SINGLETONS, "jackknife2", (14, 0.8513279903, 14, 16.6997749141)),
        (ALL_SINGLETONS, "ace", (200.5, 82.8490351464, 96.6117993058, 445.2641276568)),
    ],
)
def test_totals_agree_with_spader(table, name, spader):
    assert richness(table)[name] == approx(spader, rel=5e-8)


@pytest.mark.parametrize(
    ("name", "spader"),
    [
        ("chao2", (77.019, 16.353, 61.458, 136.949)),
        ("chao2_bias_corrected_spader", (71.522, 11.598, 60.208, 113.262)),
        ("ice", (69.402, 7.921, 60.584, 95.182)),
        ("ice1", (75.406, 13.133, 61.824, 120.659)),
        ("jackknife1", (68.935, 5.08, 62.157, 83.173)),
        ("jackknife2", (77.865, 8.773, 66.253, 102.626)),
    ],
)
def test_incidence_totals_agree_with_spader(name, spader):
    assert richness(ANTS, ANT_UNITS)[name] == approx(spader, abs=5e-4)


def test_ichao_agrees_with_spader():
    assert richness(NO_DOUBLETONS)["ichao1"].estimate == approx(47.7021276596, rel=1e-10)
    assert richness(ANTS, ANT_UNITS)["ichao2"].estimate == approx(79.733, abs=5e-4)


def test_ichao_standard_error_is_its_real_spread():
    rng = np.random.default_rng(0)
    samples = (rng.poisson(rng.lognormal(-1, 1.5, 8000)) for _ in range(500))
    results = np.array([richness(FrequencyTable.from_counts(counts))["ichao1"] for counts in samples])
    assert results[:, 1].mean() == approx(results[:, 0].std(), rel=0.07)


def test_an_interval_holds_its_estimate_when_nothing_is_rare():
    total = richness(FrequencyTable.from_pairs([(3, 653)]))["chao1"]
    assert total.lower == total.estimate == 653 < total.upper


def test_large_frequencies_do_not_overflow():
    total = richness(FrequencyTable.from_pairs([(1, 4 * 10**12), (2, 10**12)]))["chao1"]
    assert total.estimate == approx(13e12)
    assert total.standard_error**2 == approx(1e12 * (4**2 / 2 + 4**3 + 4**4 / 4))


def test_chao_extrapolation_agrees_with_inext():
    assert 26 + chao_new_categories(SPIDERS, [0, 168, 336]) == approx([26, 34.7307334464, 39.2013475667], rel=1e-10)
    assert 26 + chao_new_categories(SPIDERS, 1e18) == approx(richness(SPIDERS)["chao1"].estimate)
    assert 56 + chao_new_categories(ANTS, 200, ANT_UNITS) == approx(65.6840727520, rel=1e-10)
    assert chao_new_categories(NO_SINGLETONS, [1, 10]).tolist() == [0, 0]


def test_coverage_agrees_with_inext():
    assert sample_coverage(SPIDERS) == approx(0.928855438795797, rel=1e-12)
    assert sample_coverage(ALL_SINGLETONS) == approx(0.00550964187327818, rel=1e-10)
    assert sample_coverage(ANTS, ANT_UNITS) == approx(0.988923142795975, rel=1e-12)
    assert at_sizes(Survey(ANTS, ANT_UNITS), 400).coverage.estimate[0] == approx(0.994026486307702, rel=1e-12)
    assert sample_coverage(NO_SINGLETONS) == 1


@pytest.mark.parametrize("pairs", [[(30, 1), (31, 1)], [(10**15, 1)], [(1, 10**12), (2, 1)], SPIDERS.pairs()])
def test_fisher_alpha_solves_its_equation(pairs):
    table = FrequencyTable.from_pairs(pairs)
    with mpmath.workdps(50):
        alpha = mpmath.mpf(fisher_alpha(table))
        below, above = (a * mpmath.log1p(table.n / a) for a in (alpha * (1 - 1e-9), alpha * (1 + 1e-9)))
        assert below < table.k < above


def test_fisher_alpha_needs_a_repeat():
    assert fisher_alpha(ALL_SINGLETONS) == np.inf
