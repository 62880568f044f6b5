import numpy as np
import pytest
from pytest import approx

from harness.populations import POPULATIONS, hit_rates
from unseen.stats.diversity import hill, standardise
from unseen.stats.diversity.linearised import Linearised
from unseen.stats.diversity.standardise import at_sizes
from unseen.stats.diversity.survey import Survey
from unseen.stats.intervals import Estimates, difference
from unseen.stats.table import FrequencyTable


def test_gradients_agree_with_finite_differences():
    def statistic(f):
        x, y = f[0], f[1]
        return np.log1p(x / y) * np.exp(-y) + np.maximum(np.expm1(x) - 1, 0) / np.log(3 + y) - np.array([1.0, 2.0]) * x

    point, step = np.array([1.3, 0.7]), 1e-6
    expected = np.array([(statistic(point + h) - statistic(point - h)) / (2 * step) for h in step * np.eye(2)]).T
    assert statistic(Linearised(point, np.eye(2))).gradient == approx(expected, rel=1e-8)


@pytest.mark.parametrize("counts", [[5e5, 3e5, 2e5], [5e14, 3e14, 2e14], 1000 * np.arange(1, 2001) ** 2])
def test_the_error_of_entropy_is_the_textbook_one(counts):
    survey = Survey(FrequencyTable.from_counts(counts))
    shares = np.divide(counts, survey.effort)
    variance = (shares @ np.log(shares) ** 2 - (shares @ np.log(shares)) ** 2) / survey.effort
    assert survey.standard_error(hill.observed_entropy(survey))[0] == approx(variance**0.5, rel=0.01, abs=0)


def test_the_total_varies_for_incidence_only():
    table = FrequencyTable.from_counts([2, 5, 20, 30])
    items, incidence = Survey(table), Survey(table, units=30)
    assert items.standard_error(items.total)[0] ** 2 == approx(0, abs=1e-12)
    assert incidence.standard_error(incidence.total)[0] ** 2 == approx(table.j @ (1 - table.j / 30))


@pytest.mark.parametrize("name", ["lognormal, 300, n = 500", "Zipf, 10,000, n = 3,000", "incidence, 100, T = 12"])
def test_limits_hold_the_truth_about_as_often_as_they_claim(name):
    rates = list(hit_rates(POPULATIONS[name], samples=200).values())
    assert min(rates) >= 0.87
    assert 0.93 <= np.mean(rates) <= 0.975


def test_sampling_error_alone_would_not_hold_a_long_tail(monkeypatch):
    monkeypatch.setattr(standardise, "MAX_UNEVENNESS", 0.0)
    assert hit_rates(POPULATIONS["Zipf, 10,000, n = 3,000"], samples=50)["new in 9 more samples"] < 0.3


def test_bands_follow_the_level():
    survey = Survey(FrequencyTable.from_pairs([(1, 4000), (2, 1000), (7, 3000)]))
    narrow, wide = (at_sizes(survey, 1000, level).q2 for level in (0.5, 0.99))
    assert np.log(wide.upper / wide.lower) / np.log(narrow.upper / narrow.lower) == approx(2.5758293 / 0.6744898)


def test_a_difference_combines_the_arms_that_face_each_other():
    first, second = Estimates(*np.array([[20.0], [17], [25]])), Estimates(*np.array([[14.0], [2], [18]]))
    assert np.ravel(difference(first, second)) == approx([6, 6 - 5, 6 + 13])
