import math
import tracemalloc

import numpy as np
import pytest
from scipy import stats

from tests.shape.samples import AEROBIC
from tests.species.oracle import HUGE
from unseen.stats import good_toulmin
from unseen.stats.table import FrequencyTable


def test_turing():
    assert good_toulmin.turing(AEROBIC) == 346 / 959
    assert good_toulmin.turing(AEROBIC, times=2) == 3 * 19 / 959


def test_the_aerobic_library_diverges_past_its_own_size():
    sizes = [0, 500, 959, 1500]
    new = good_toulmin.expected_new(AEROBIC, sizes)
    assert new[:3] == pytest.approx([0, 167.0, 305], abs=0.05)
    assert new[3] == pytest.approx(4.8e10, rel=0.01)
    assert good_toulmin.sums(AEROBIC, sizes[:3])[1] == pytest.approx([0.361, 0.311, 0.366], abs=5e-4)
    assert good_toulmin.admissible(AEROBIC, sizes, new, most=sizes).tolist() == [True, True, True, False]


def test_a_negative_sum_is_inadmissible_even_within_the_sample():
    table = FrequencyTable.from_counts([1, 2, 2, 2, 2])
    for values, most in zip(good_toulmin.sums(table, [1, 9]), ([1, 9], 1), strict=True):
        assert good_toulmin.admissible(table, [1, 9], values, most=most).tolist() == [True, False]


def test_overflow_is_nan_and_smoothing_avoids_it():
    assert np.isnan(good_toulmin.expected_new(HUGE, 2 * HUGE.n))
    assert 0 < good_toulmin.smoothed_new(HUGE, 1000 * HUGE.n) < math.inf


def test_it_is_unbiased_under_poisson_sampling():
    rng, rates = np.random.default_rng(0), np.geomspace(0.05, 5, 20_000)
    tables = [FrequencyTable.from_counts(rng.poisson(rates)) for _ in range(40)]
    estimates = [good_toulmin.expected_new(table, table.n / 2) for table in tables]
    assert np.mean(estimates) == pytest.approx(np.sum(np.exp(-rates) * -np.expm1(-rates / 2)), rel=0.01)


@pytest.mark.parametrize("t", [1.5, 4, 9])
def test_smoothing_is_the_mean_of_the_sum_cut_at_a_binomial_length(t):
    trials = math.ceil(math.log(959 * t**2 / (t - 1), 3) / 2)
    cut = [-sum((-t) ** j * AEROBIC.seen(j) for j in range(1, length + 1)) for length in range(trials + 1)]
    truth = stats.binom.pmf(range(trials + 1), trials, 2 / (t + 2)) @ cut
    assert good_toulmin.smoothed_new(AEROBIC, [500, t * 959]) == pytest.approx(
        [float(good_toulmin.expected_new(AEROBIC, 500)), truth], rel=1e-12
    )


def test_a_long_table_is_summed_in_blocks():
    table = FrequencyTable.from_counts(np.arange(1, 100_001))
    t = np.linspace(0.9, 0.999, 50)
    tracemalloc.start()
    new = good_toulmin.expected_new(table, t * table.n)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert new == pytest.approx(t / (1 + t), rel=1e-10)
    assert peak < 8e6
