import math

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, optimize, special, stats

from tests.shape import oracle
from tests.shape.samples import AEROBIC, BUTTERFLIES, DEBIAN, counts_of, shape_of
from unseen.analysis.results import SampleResult
from unseen.analysis.shape.run import Rivals
from unseen.figures.terms import Terms
from unseen.report.page import Page
from unseen.report.sections.shape import sections, verdict
from unseen.stats.likelihood import Counts, misfit
from unseen.stats.rivals import NegativeBinomial, PoissonLognormal, PowerLaw
from unseen.stats.table import FrequencyTable
from unseen.stats.tree.bootstrap import cut_tree, log_likelihood


def table_of(counts, least=1):
    return FrequencyTable.from_counts(counts[counts >= least])


def exhibits(shape):
    sample = SampleResult(name="", n=1, k=1, singletons=0, doubletons=0, frequencies=[], shape=shape)
    return {each.name: each for each in Page("", sections=list(sections(sample, Terms()))).exhibits()}


def test_log_likelihoods_match_the_r_package_sads():
    fits = {fit.model: fit for fit in shape_of(AEROBIC, realizations=2)[0].fits}
    theirs = {"poisson_lognormal": -537.88, "log_series": -589.77, "geometric": -664.64, "power_law": -538.80}
    assert {name: fits[name].log_likelihood for name in theirs} == approx(theirs, abs=0.006)
    assert fits["poisson_lognormal"].aic == approx(2 * 537.88 + 4, abs=0.02)
    assert fits["power_law"].aic == approx(2 * 538.80 + 2, abs=0.02)


@pytest.mark.parametrize(("mu", "sigma"), [(3, 2), (-12, 4), (-35, 7), (1, 0.01), (9, 0.5)])
def test_poisson_lognormal_matches_plain_quadrature(mu, sigma):
    u = np.linspace(mu - 12 * sigma, mu + 12 * sigma, 200_001)
    law, density = PoissonLognormal(np.array([mu]), np.array([sigma])), stats.norm.pdf(u, mu, sigma)
    j = np.unique(np.ceil(math.exp(mu) * np.array([0.5, 1, 3]) + np.array([0, 1, 4])))
    chances = integrate.trapezoid(stats.poisson.pmf(j[:, None], np.exp(u)) * density, u)
    seen = integrate.trapezoid(-np.expm1(-np.exp(u)) * density, u)
    assert law.log_chance(j, 1) == approx(np.log(chances / seen), abs=1e-7)


@pytest.mark.parametrize("least", [1, 7])
@pytest.mark.parametrize(
    "law",
    [
        *(NegativeBinomial(np.array(r), np.array(odds)) for r in (-0.97, -1e-5, 0.0, 2.5) for odds in (0.3, 200.0)),
        PowerLaw(np.array(4.0)),
        PoissonLognormal(np.array(-1.0), np.array(1.5)),
    ],
)
def test_chances_sum_to_one_and_to_their_tails(law, least):
    j = np.arange(least, 20_000.0)
    chances = np.exp(law.log_chance(j, least))
    assert chances.sum() == approx(1, abs=1e-7)
    assert law.at_least(j[:5], least) == approx(chances[::-1].cumsum()[::-1][:5], abs=1e-7)


def test_the_cut_off_law_ends_in_pitman_yors_law_of_small_counts():
    j, sigma = np.arange(1.0, 9), 0.6
    chances = np.exp(NegativeBinomial(np.array(-sigma), np.array(1e15)).log_chance(j, 1))
    assert chances == approx(sigma * special.poch(1 - sigma, j - 1) / special.factorial(j))


def test_condensed_counts_keep_three_moments():
    counts = Counts.condensed(DEBIAN.j, DEBIAN.f[None], 1, 1)
    assert counts.nodes.size <= 2 * math.log2(DEBIAN.j[-1]) + 1
    for power in range(4):
        assert (counts.weights * counts.nodes**power).sum() == approx(DEBIAN.f @ DEBIAN.j**power)


def test_limits_are_those_of_the_profile_likelihood():
    fit = Rivals(BUTTERFLIES, 1).described("negative_binomial", 0.95)

    def profile(r):
        def cost(p):
            return -BUTTERFLIES.f @ (stats.nbinom.logpmf(BUTTERFLIES.j, r, p) - stats.nbinom.logsf(0, r, p))

        return -optimize.minimize_scalar(cost, bounds=(1e-3, 0.9)).fun

    r = fit.parameters["r"]
    assert [2 * (fit.log_likelihood - profile(end)) for end in (r.lower, r.upper)] == approx([3.84, 3.84], abs=0.12)


def test_the_limits_of_fishers_alpha_hold_it_when_k_varies_too():
    rng, held = np.random.default_rng(0), []
    for _ in range(60):
        table = table_of(rng.logseries(0.999, rng.poisson(30 * math.log(1000))))
        alpha = Rivals(table, 1).described("log_series", 0.8).parameters["alpha"]
        held.append(alpha.lower < 30 < alpha.upper)
    assert np.mean(held) == approx(0.8, abs=0.12)


def test_a_limit_that_the_data_do_not_set_is_open():
    fit = Rivals(table_of(np.random.default_rng(3).zipf(1.6, 200)), 1).described("power_law_cutoff", 0.95)
    assert fit.parameters["cutoff"].upper is None
    assert 1.4 < fit.parameters["exponent"].lower < fit.parameters["exponent"].upper < 1.8


@pytest.mark.parametrize("least", [1, 4])
def test_limits_hold_the_truth_and_the_check_passes_it(least):
    rng, held, p_values = np.random.default_rng(least), [], []
    for _ in range(50):
        rivals = Rivals(table_of(rng.poisson(rng.lognormal(1, 2, 800)), least), least)
        mu, sigma = rivals.described("poisson_lognormal", 0.8).parameters.values()
        held += [(mu.lower or -math.inf) < 1 < mu.upper, sigma.lower < 2 < (sigma.upper or math.inf)]
        law = rivals.fits["poisson_lognormal"].law
        p_values.append(misfit(rivals.table, lambda j, law=law: law.at_least(j, least), 2)[1])
    assert np.mean(held) == approx(0.8, abs=0.13)
    assert np.mean(p_values) == approx(0.5, abs=0.11)


@pytest.mark.parametrize("least", [1, 3])
def test_the_trees_chances_are_those_of_literal_trees(least):
    rng = np.random.default_rng(0)
    counts = np.concatenate([oracle.fill(shares, 3000, rng) for shares in oracle.binary_shares(400, 600, rng)])
    for j in (3, 4, 10, 40):
        chance = math.exp(log_likelihood(FrequencyTable.from_counts([j]), least, 400, 3000))
        assert chance == approx(np.mean(counts[counts >= least] == j), rel=0.08)


def test_a_cut_tree_is_found_again():
    rng = np.random.default_rng(0)
    tables = (table_of(oracle.fill(shares, 40_000, rng), 5) for shares in oracle.binary_shares(2000, 15, rng))
    assert np.median([cut_tree(table, 5) for table in tables], axis=0) == approx([2000, 40_000], rel=0.15)


def test_zipf_counts_rule_out_the_tree():
    shape, _ = shape_of(table_of(np.random.default_rng(0).zipf(1.8, 5000)))
    assert (shape.plausible[0], shape.likeliest.fit) == ("power_law", "good")
    assert "random_tree" not in shape.plausible
    exponent = shape.fits[0].parameters["exponent"]
    assert exponent.lower < 1.8 < exponent.upper


def test_a_tree_that_trails_no_more_than_true_trees_do_stays_plausible():
    shape, _ = shape_of(AEROBIC)
    fits = {fit.model: fit for fit in shape.fits}
    assert fits["random_tree"].aic > fits["poisson_lognormal"].aic
    assert shape.plausible == ["power_law_cutoff", "power_law", "random_tree"]


def test_the_page_gives_both_verdicts_and_draws_the_likeliest_three_times():
    shape, _ = shape_of(DEBIAN)
    ours, papers = (statement.text for statement in verdict(shape))
    assert ours.startswith("Of 6 models of shape, the Poisson-lognormal is the likeliest, but even it fits badly")
    assert "random tree" in ours.partition("Ruled out")[2]
    assert "paper" in papers
    assert "the random tree is nearest" in papers
    shown = exhibits(shape)
    for name in ("ranks-log", "histogram", "divergence"):
        assert "Poisson-lognormal (likeliest)" in {series.name for series in shown[name].series}
    # It only repeats the log-series.
    assert "negative binomial" not in (ours + str([list(each.rows()) for each in shown.values()])).lower()


def test_removed_counts_are_not_taken_for_a_shape():
    table = table_of(np.random.default_rng(0).logseries(0.995, 4000), 5)
    assert "log_series" not in shape_of(table, realizations=2)[0].plausible
    shape, _ = shape_of(table, withheld=True, min_count=5)
    assert (shape.plausible[0], shape.likeliest.fit) == ("log_series", "good")
    assert shape.fits[0].parameters["p"].estimate == approx(0.995, abs=0.001)
    assert sum(shape.likeliest.histogram) == approx(table.k, rel=0.01)
    assert "for counts of 5 or more" in next(verdict(shape)).text


def test_counts_below_a_stated_cut_off_are_left_out():
    whole, cut = (shape_of(table, min_count=3)[0] for table in (BUTTERFLIES, table_of(counts_of(BUTTERFLIES), 3)))
    assert whole.fits == cut.fits
    shape, notes = shape_of(BUTTERFLIES, min_count=25)
    assert shape.fits == []
    assert "no_fits" in notes
