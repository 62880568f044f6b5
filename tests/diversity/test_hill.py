from itertools import combinations

import mpmath
import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

from tests.diversity.samples import ALL_SINGLETONS, ANT_UNITS, ANTS, NO_DOUBLETONS, NO_SINGLETONS, SPIDERS
from unseen.stats.diversity import hill
from unseen.stats.diversity.standardise import asymptotic_q1, asymptotic_q2, at_coverages, at_sizes, size_for_coverage
from unseen.stats.diversity.survey import Survey
from unseen.stats.hypergeometric import mean_log1p
from unseen.stats.table import FrequencyTable, NoEstimate


def estimates(profile):
    return [float(limits.estimate[0]) for limits in profile[1:]]


@pytest.mark.parametrize(
    ("table", "units", "size", "inext"),
    [
        (SPIDERS, None, 42, (0.852095793839, 13.9043678817, 9.54979955525, 6.98208191126)),
        (SPIDERS, None, 504, (0.981345886377, 39.2013475667, 13.4555156331, 8.06008372322)),
        (NO_DOUBLETONS, None, 188, (0.936407803458, 23.9392754885, 8.35942611975, 4.52387322664)),
        (NO_SINGLETONS, None, 192, (1, 14, 7.97809609698, 4.69238891003)),
        (ALL_SINGLETONS, None, 40, (0.109544718290, 38.8823663697, 39.0929418287, 40)),
        (ANTS, ANT_UNITS, 50, (0.966005738951, 40.8755340352, 24.8782603539, 18.1657198293)),
        (ANTS, ANT_UNITS, 600, (0.996778611011, 70.9064873878, 27.3651885211, 18.9104896460)),
    ],
)
def test_by_size_agrees_with_inext(table, units, size, inext):
    assert estimates(at_sizes(Survey(table, units), size)) == approx(inext, rel=1e-8)


@pytest.mark.parametrize(
    ("coverage", "size", "inext"),
    [(0.8, 27.35820, (11.38463, 8.490600, 6.476041)), (0.99, 660.4937, (41.37786, 13.64709, 8.086978))],
)
def test_by_coverage_agrees_with_inext(coverage, size, inext):
    profile = at_coverages(Survey(SPIDERS), coverage)
    assert [profile.sizes[0], *estimates(profile)] == approx([size, coverage, *inext], rel=1e-5)


@pytest.mark.parametrize(
    ("table", "units", "q1", "q2"),
    [(SPIDERS, None, 13.8262534484, 8.17482517483), (ANTS, ANT_UNITS, 27.5161746160, 18.9812369816)],
)
def test_asymptotes_agree_with_inext(table, units, q1, q2):
    survey = Survey(table, units)
    assert [asymptotic_q1(survey).estimate[0], asymptotic_q2(survey).estimate[0]] == approx([q1, q2], rel=1e-7)
    assert estimates(at_sizes(survey, 1e15))[2:] == approx([q1, q2], rel=1e-7)


def test_rarefaction_is_the_mean_over_all_subsamples():
    counts = [5, 3, 2, 1, 1]
    items = np.repeat(np.arange(5), counts)
    for size in (1, 2, 7, 11):
        shares = np.array([np.bincount(chosen, minlength=5) for chosen in combinations(items, size)]) / size
        richness, entropy, simpson = (x.sum(axis=1).mean() for x in (shares > 0, special.entr(shares), shares**2))
        profile = at_sizes(Survey(FrequencyTable.from_counts(counts)), size)
        assert estimates(profile)[1:] == approx([richness, np.exp(entropy), 1 / simpson], rel=1e-12)


def test_mean_log_agrees_with_the_full_sum():
    rng = np.random.default_rng(0)
    for _ in range(200):
        size = int(10 ** rng.uniform(0.5, 4))
        marked, drawn = (int(rng.choice([x, size - x])) for x in (size ** rng.random(2)).astype(int))
        x = np.arange(min(marked, drawn) + 1)
        exact = np.exp(stats.hypergeom.logpmf(x, size, marked, drawn)) @ np.log1p(x)
        assert mean_log1p(size, np.array([marked * 1.0]), np.array([drawn * 1.0]))[0] == approx(exact, abs=2e-7)


def test_nothing_cancels_at_the_largest_size():
    table = FrequencyTable.from_pairs([(1, 4 * 10**14), (2, 10**14), (10**14, 4)])
    survey, n = Survey(table), mpmath.mpf(table.n)
    assert estimates(at_sizes(survey, 1)) == approx([0.04, 1, 1, 1], rel=1e-12)
    assert estimates(at_sizes(survey, 5e14))[:2] == approx([0.5, 2e14 + 0.75e14 + 4], rel=1e-12)

    with mpmath.workdps(60):

        def entr(x):
            return -x * mpmath.log(x) if x else 0

        def step(j):
            return entr(j / n) - j / n * entr((j - 1) / (n - 1)) - (1 - j / n) * entr(j / (n - 1))

        exact = float(sum(f * step(j) for j, f in table.pairs()))
    assert hill.last_entropy_step(survey).value[0] == approx(exact, rel=1e-10, abs=0)


def test_a_long_table_is_summed_whole():
    table = FrequencyTable.from_counts(np.arange(1, 5001))
    exact = np.exp(special.entr(table.j / table.n).sum())
    assert estimates(at_sizes(Survey(table), table.n))[1:3] == approx([5000, exact], rel=1e-12)


@pytest.mark.parametrize(
    ("table", "units"),
    [(SPIDERS, None), (ANTS, ANT_UNITS), (FrequencyTable.from_pairs([(1, 10**13), (2, 10**12), (10**6, 10**8)]), None)],
)
def test_size_for_coverage_inverts_the_curve(table, units):
    coverages = [0.4, 0.9, 0.93, 0.9888, 0.999999]
    assert at_coverages(Survey(table, units), coverages).coverage.estimate == approx(coverages, rel=1e-9)


def test_the_ends_of_coverage():
    assert size_for_coverage(Survey(SPIDERS), 0) == 1
    assert size_for_coverage(Survey(NO_SINGLETONS), 1) == NO_SINGLETONS.n
    with pytest.raises(NoEstimate, match="finite size"):
        size_for_coverage(Survey(SPIDERS), 1)


@pytest.mark.parametrize(("method", "value"), [(at_sizes, 0), (at_sizes, np.nan), (at_coverages, 1.1)])
def test_impossible_targets_are_refused(method, value):
    with pytest.raises(ValueError, match="must be"):
        method(Survey(SPIDERS), value)
