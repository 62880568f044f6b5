from itertools import permutations

import numpy as np
import pytest

from tests.forecast.samples import forecast_of, holds, log_sample
from unseen.stats.forecast import order
from unseen.stats.forecast.order import Log


def steady(n, rng):
    return rng.zipf(1.4, n)


def growing(n, rng):
    """A catalogue that gains a title every 40 items, and whose titles are equally popular."""
    return rng.integers(0, 100 + np.arange(n) // 40)


def test_the_shuffled_curve_is_the_mean_over_all_orders():
    items, sizes = (0, 0, 0, 1, 1, 2), np.arange(7)
    mean = np.mean([Log.of(np.array(each)).real(sizes) for each in permutations(items)], axis=0)
    assert Log.of(np.array(items)).shuffled(sizes) == pytest.approx(mean, abs=1e-12)


def test_discoveries_are_found_across_chunks(monkeypatch):
    monkeypatch.setattr(order, "CHUNK", 3)
    assert Log.of(np.array([2, 2, 0, 2, 0, 0, 0, 1])).discoveries.tolist() == [0, 2, 7]


def test_shuffled_logs_are_rejected_no_more_often_than_the_level():
    rng = np.random.default_rng(0)
    arrivals = log_sample(steady(3000, rng)).timeline.category
    p_values = np.array([Log.of(rng.permutation(arrivals)).p_value for _ in range(1000)])
    assert 0.02 < np.mean(p_values < 0.1) <= 0.1
    assert np.mean(p_values < 0.01) <= 0.01


def test_a_steady_log_is_forecast_as_its_counts_are():
    sample = log_sample(steady(3000, np.random.default_rng(0)))
    forecast, notes = forecast_of(sample)
    assert (forecast.order.verdict, forecast.order.used, notes) == ("as_shuffled", False, [])
    assert forecast.predictions == forecast_of(sample.table)[0].predictions
    assert forecast.order.curve.real[-1] == forecast.order.curve.shuffled[-1] == sample.table.k


def test_a_growing_catalogue_is_forecast_from_its_real_curve():
    labels = growing(25_000, np.random.default_rng(0))
    sample = log_sample(labels[:5000])
    forecast, notes = forecast_of(sample, additional=[20_000], target_new=400)
    truth, ours = np.unique(labels).size - sample.table.k, forecast.predictions[0].new_categories
    assert ours.estimate == pytest.approx(truth, rel=0.25)
    assert holds(ours, truth)
    assert forecast.order.ignoring_order[0].new_categories.upper < truth / 5
    assert (forecast.order.used, forecast.order.erratic, notes) == (True, False, ["order_matters"])
    assert forecast.order.check.truth == sample.table.k - np.unique(labels[:2500]).size
    assert forecast.order.check.held
    assert forecast.plan.target_new.additional.estimate == pytest.approx(20_000 * 400 / ours.estimate, rel=0.02)


def test_a_log_that_has_dried_up_is_forecast_lower():
    labels = np.r_[np.arange(500), np.random.default_rng(0).integers(0, 50, 3000)]
    forecast, _ = forecast_of(log_sample(labels))
    ignoring = forecast.order.ignoring_order[0].new_categories
    assert forecast.predictions[0].new_categories.estimate < ignoring.estimate / 10


def test_a_bursty_log_says_that_it_cannot_be_forecast_closely():
    labels = np.random.default_rng(0).integers(0, 200, 8000)
    labels[5000:5300] = 1000 + np.arange(300)
    forecast, notes = forecast_of(log_sample(labels))
    new = forecast.predictions[0].new_categories
    assert (forecast.order.erratic, notes) == (True, ["erratic_log"])
    assert "cannot be forecast closely" in forecast.order.message
    assert (new.lower, new.upper > 4000) == (0, True)


@pytest.mark.parametrize(
    ("arrange", "verdict"),
    [
        (np.sort, "grouped"),
        (lambda labels: labels[np.argsort(labels.astype(str))], "grouped"),
        (lambda labels: np.r_[np.sort(labels), 1, 2], "grouped"),
        (lambda labels: labels[:60], "too_short"),
        (lambda labels: np.arange(labels.size), "too_short"),
    ],
)
def test_an_order_that_says_nothing_is_not_used(arrange, verdict):
    sample = log_sample(arrange(steady(3000, np.random.default_rng(0))))
    forecast, _ = forecast_of(sample)
    assert (forecast.order.verdict, forecast.order.used) == (verdict, False)
    assert forecast.predictions == forecast_of(sample.table)[0].predictions


def test_distrusted_singletons_do_not_count_as_drift():
    labels = np.random.default_rng(0).zipf(1.4, 6000) % 400
    labels[4000::4] = 1000 + np.arange(500)
    assert forecast_of(log_sample(labels))[0].order.used
    assert not forecast_of(log_sample(labels), min_count=2)[0].order.used


@pytest.mark.parametrize(
    ("name", "factor"),
    [
        ("epub_downloads", 2),
        ("online_retail_skus", 2),
        ("pride_and_prejudice_words", 1.1),
        ("qiime_repo_file_changes", None),
    ],
)
def test_real_logs_from_their_first_fifth(shared, name, factor):
    labels = (shared / "data" / "streams" / f"{name}.txt").read_text().splitlines()
    sample = log_sample(labels[: len(labels) // 5])
    forecast, _ = forecast_of(sample, additional=[len(labels) - sample.table.n])
    truth, ours = len(set(labels)) - sample.table.k, forecast.predictions[0].new_categories
    assert holds(ours, truth)
    assert forecast.order.erratic if factor is None else 1 / factor < ours.estimate / truth < factor
