import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, special, stats

from tests.shape.samples import AEROBIC
from tests.species.oracle import partitions
from unseen.stats.gibbs.pitman_yor import GnedinPrior, PitmanYorPrior, fit_gnedin, fit_negative_sigma
from unseen.stats.table import FrequencyTable

TABLE = FrequencyTable.from_counts([1, 1, 2, 5])
PRIORS = {
    "pitman_yor": PitmanYorPrior(TABLE, 0.4, 1.5),
    "dirichlet": PitmanYorPrior(TABLE, 0, 1.5),
    "negative_sigma": PitmanYorPrior(TABLE, -0.7, 0.7 * 9),
    "gnedin": GnedinPrior(TABLE, -1, 0.3),
}


def weight(prior, n, k):
    return math.exp(prior.log_weight(n, k)) / math.factorial(n - 1)


@pytest.mark.parametrize("name", PRIORS)
def test_weights_obey_the_recursion_and_give_the_next_draw(name):
    prior = PRIORS[name]
    for n, k in [(1, 1), (9, 4), (40, 7)]:
        following = (n - k * prior.sigma) * weight(prior, n + 1, k) + weight(prior, n + 1, k + 1)
        assert following / weight(prior, n, k) == pytest.approx(1, rel=1e-12)
    assert prior.next_is_new == pytest.approx(weight(prior, 10, 5) / weight(prior, 9, 4), rel=1e-12)


@pytest.mark.parametrize("name", PRIORS)
def test_the_probabilities_of_all_partitions_add_up_to_one(name):
    tables = map(FrequencyTable.from_counts, partitions(6))
    assert sum(math.exp(replace(PRIORS[name], table=table).log_likelihood) for table in tables) == pytest.approx(
        1, rel=1e-12
    )


def test_gnedins_fit_is_the_maximum():
    found = optimize.minimize_scalar(
        lambda g: -GnedinPrior(AEROBIC, -1, g).support, bounds=(1e-6, 1 - 1e-6), options={"xatol": 1e-8}
    )
    assert fit_gnedin(AEROBIC).gamma == pytest.approx(found.x, rel=1e-5)


def test_gnedins_total_is_bayes_rule_over_uniform_dirichlet_populations():
    n, k, g = AEROBIC.n, AEROBIC.k, 0.3
    totals = np.arange(k, 3000)
    log_prior = special.gammaln(totals - g) - special.gammaln(totals + 1)
    log_data = [PitmanYorPrior(AEROBIC, -1, total).log_weight(n, k) for total in totals]
    shares = np.array([0.025, 0.5, 0.975])
    truth = totals[np.searchsorted(special.softmax(log_prior + log_data).cumsum(), shares)]
    assert GnedinPrior(AEROBIC, -1, g).total_quantiles(shares, np.random.default_rng(0)) == pytest.approx(truth, abs=1)


def test_negative_sigma_agrees_with_a_search_of_the_dirichlet_multinomial():
    counts = np.array([1, 1, 2, 2, 3, 3, 4, 5, 6, 6, 7, 9, 11, 14, 20])

    def profile(total):
        padded = np.pad(counts, (0, total - counts.size))
        found = optimize.minimize_scalar(
            lambda log_a: -stats.dirichlet_multinomial.logpmf(padded, np.full(total, np.exp(log_a)), counts.sum()),
            bounds=(-6, 6),
        )
        return math.log(math.perm(total, counts.size)) - found.fun

    totals = np.arange(15, 60)
    heights = np.array([profile(int(total)) for total in totals])
    allowed = totals[heights >= heights.max() - stats.chi2.ppf(0.8, 1) / 2]
    fitted = fit_negative_sigma(FrequencyTable.from_counts(counts), 0.8)
    assert (fitted.total, fitted.lower, fitted.upper) == (totals[heights.argmax()], allowed[0], allowed[-1])


def test_negative_sigma_intervals_hold_the_simulated_total():
    rng, held = np.random.default_rng(0), 0
    for _ in range(200):
        counts = rng.multinomial(2000, rng.dirichlet(np.full(300, 0.8)))
        fitted = fit_negative_sigma(FrequencyTable.from_counts(counts), 0.9)
        held += fitted.lower <= 300 <= fitted.upper
    assert 170 <= held <= 190


def test_a_heavy_tail_gives_no_finite_total():
    fitted = fit_negative_sigma(AEROBIC, 0.95)
    assert (fitted.total, fitted.upper, fitted.prior.sigma) == (None, None, 0)
