import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

from benchmarks.data_folder import data_set
from tests.shape import oracle
from tests.shape.samples import AEROBIC, DEBIAN, counts_of, shape_of
from unseen.analysis.options import Options
from unseen.analysis.shape.predict import predict_tree
from unseen.analysis.shape.result import ModelFit
from unseen.analysis.shape.run import outside_band, verdict
from unseen.errors import InputError
from unseen.results import Band
from unseen.stats.ranks import rank_grid
from unseen.stats.table import FrequencyTable
from unseen.stats.tree.depth import leaves_for
from unseen.stats.tree.growth import UniformTrees
from unseen.stats.tree.null_test import departure
from unseen.stats.tree.realizations import realize

RIVALS = {"lognormal", "log_series", "geometric", "negative_binomial"}
VARIANTS = {"beta_tree", "multiway_tree", "biased_tree"}
MOST = 10**15


def test_naegleria():
    shape, notes = shape_of(AEROBIC)
    assert (shape.q, shape.unseen, shape.best, shape.close, notes) == (6234, 5761, "random_tree", False, {})
    assert {name: len(fit.kl) for name, fit in shape.models.items()} == dict.fromkeys({"random_tree", *RIVALS}, 100)
    assert shape.models["random_tree"].median_kl == approx(0.03, abs=0.005)
    assert shape.models["log_series"].median_kl == approx(0.09, abs=0.01)
    assert shape.models["negative_binomial"].kl == shape.models["log_series"].kl
    assert sum(shape.depth.probabilities) == approx(1, abs=1e-4)


def test_curves_and_histogram_describe_the_data():
    shape, _ = shape_of(DEBIAN)
    curves, bins, counts = shape.rank_curves, shape.histogram, counts_of(DEBIAN)[::-1]
    assert (curves.ranks[0], curves.ranks[-1]) == (1, DEBIAN.k)
    assert curves.data == counts[np.array(curves.ranks) - 1].tolist()
    assert curves.tree.estimate == approx(np.mean(curves.realizations, axis=0), rel=0.01)
    assert curves.models.keys() == RIVALS
    assert bins.data == np.histogram(counts, bins.edges)[0].tolist()
    assert sum(bins.tree) == approx(DEBIAN.k, rel=0.005)
    draws = np.random.default_rng(0).lognormal(*shape.models["lognormal"].parameters.values(), 100 * DEBIAN.k)
    assert bins.lognormal == approx(np.histogram(draws.round(), bins.edges)[0] / 100, rel=0.02, abs=2)


def test_best_of_five_need_not_fit():
    shape, _ = shape_of(DEBIAN)
    assert shape.best == "random_tree"
    assert shape.null_test.rejected
    assert shape.null_test.distance > shape.null_test.typical_distance
    assert (shape.null_test.outside[0].first, shape.null_test.outside[0].side) == (1, "above")


def test_seed_decides_and_extras_change_nothing_else():
    plain, _ = shape_of(AEROBIC, realizations=20)
    full, _ = shape_of(AEROBIC, realizations=20, extras=["variants", "robustness"])
    assert plain == shape_of(AEROBIC, realizations=20)[0] != shape_of(AEROBIC, realizations=20, seed=1)[0]
    assert full.models.keys() - plain.models.keys() == VARIANTS
    assert all(full.models[name] == fit for name, fit in plain.models.items())
    q = {name: full.models[name].parameters["q"] for name in VARIANTS}
    assert AEROBIC.k < q["biased_tree"] < plain.q < min(q["beta_tree"], q["multiway_tree"])


def test_variants_at_their_limits_have_the_main_q():
    shape, _ = shape_of(AEROBIC, realizations=2, extras=["variants"], split_beta=1e6, split_ways=2)
    assert shape.models["multiway_tree"].parameters["q"] == shape.q
    assert shape.models["beta_tree"].parameters["q"] == approx(shape.q, rel=2e-3)


def test_tolerance_matters_little():
    check = predict_tree(DEBIAN.n, DEBIAN.k, Options(extras=["robustness"], realizations=300)).robustness
    assert [curve.tolerance for curve in check.curves] == [0.05, 0.02, 0.01]
    assert check.curves[0].mean != check.curves[2].mean
    assert np.median(np.abs(np.log(check.curves[0].ratio))) < 0.02


def test_brief_gives_the_same_headlines_and_no_more():
    brief, full = shape_of(AEROBIC, brief=True)[0], shape_of(AEROBIC, realizations=2)[0]
    assert (brief.q, brief.unseen, brief.shapiro_w) == (full.q, full.unseen, full.shapiro_w)
    assert (brief.best, brief.models, brief.rank_curves) == (None, {}, None)


def test_verdict_calls_overlapping_results_close():
    def fit(low, high):
        kl = np.linspace(low, high, 50).tolist()
        return ModelFit(parameters={}, median_kl=float(np.median(kl)), kl=kl)

    models = {"geometric": fit(4, 9), "lognormal": fit(0.5, 5), "random_tree": fit(1, 3), "log_series": fit(2.1, 2.2)}
    assert verdict(models) == ("random_tree", ["log_series", "lognormal"])


def test_ranges_outside_the_band():
    band = Band(estimate=[5] * 6, lower=[4] * 6, upper=[6] * 6)
    found = outside_band(np.array([1, 2, 4, 8, 16, 32]), np.array([9.0, 7, 6, 4, 3, 7]), band)
    assert [(one.first, one.last, one.side) for one in found] == [(1, 2, "above"), (16, 16, "below"), (32, 32, "above")]


@pytest.mark.parametrize(("n", "k"), [(50_000, 150), (600, 200)])
def test_null_test_rejects_one_literal_realization_in_twenty(n, k):
    rng, q, ranks = np.random.default_rng(0), round(leaves_for(n, k)), rank_grid(k)
    pool = realize(UniformTrees(q), n, k, 2000, 0.01, rng).curves.at(ranks)
    p_values = [
        departure(counts[np.minimum(ranks, counts.size) - 1], rng.choice(pool, 99, replace=False)).p_value
        for counts in oracle.realizations(n, k, q, 1200, 0.01, rng)
    ]
    assert 0.03 <= np.mean(np.array(p_values) <= 0.05) <= 0.07
    assert np.mean(p_values) == approx(0.505, abs=0.03)


def test_null_test_needs_enough_realizations():
    shape, notes = shape_of(AEROBIC, realizations=18)
    assert shape.null_test is None
    assert "at least 19" in notes["no_null_test"]
    assert shape_of(DEBIAN, realizations=19)[0].null_test.rejected


@pytest.mark.parametrize(
    ("pairs", "q", "models", "code"),
    [
        ([(57, 1)], 1, set(), "no_shape"),
        ([(1, 40)], None, set(), "no_tree"),
        ([(30, 1), (31, 1)], 2, {"random_tree", *RIVALS}, "few_categories"),
        ([(500, 3)], 3, {"random_tree", *RIVALS} - {"lognormal"}, "model_not_applicable"),
        ([(1, 1), (MOST - 1, 1)], 2, {"random_tree", *RIVALS}, "no_shapiro_w"),
        ([(1, MOST - 2), (2, 1)], approx(7.9e58, rel=0.02), RIVALS, "no_realizations"),
    ],
)
def test_odd_samples_get_what_can_be_said(pairs, q, models, code):
    shape, notes = shape_of(FrequencyTable.from_pairs(pairs))
    assert (shape.q, shape.models.keys()) == (q, models)
    assert code in notes


def test_a_tolerance_that_cannot_be_met_is_reported():
    shape, notes = shape_of(FrequencyTable.from_pairs([(1, 10**7), (20, 10**6)]), tolerance=0, realizations=20)
    assert 0 < shape.models["random_tree"].parameters["tolerance"] < 1e-3
    assert "within 0% of yours" in notes["tolerance_widened"]


@pytest.mark.parametrize("seed", range(25))
def test_any_table_gives_a_sound_result(seed):
    rng = np.random.default_rng(seed)
    rows, (count_digits, width_digits, _) = rng.integers(1, 30), 13.5 * rng.dirichlet([1, 1, 1])
    table = FrequencyTable.from_pairs(10 ** rng.uniform(0, [count_digits, width_digits], (rows, 2)))
    shape, _ = shape_of(table, realizations=20)
    curves = shape.rank_curves
    assert shape.unseen is None or (shape.unseen == approx(shape.q - table.k) and shape.unseen >= 0)
    for curve in (curves.data, *curves.realizations, *curves.models.values()):
        assert len(curve) == len(curves.ranks)
        assert curve == sorted(curve, reverse=True)
        assert curve[-1] > 0
    assert sum(shape.histogram.data) == table.k
    assert len(shape.model_dump_json()) < 200_000


def test_prediction_from_n_and_k_is_the_tree_of_the_analysis():
    prediction, shape = predict_tree(AEROBIC.n, AEROBIC.k, Options()), shape_of(AEROBIC)[0]
    assert (prediction.q, prediction.unseen, prediction.depth) == (shape.q, shape.unseen, shape.depth)
    assert prediction.rank_curves.tree == shape.rank_curves.tree
    assert sum(prediction.histogram.tree) == approx(AEROBIC.k, rel=0.005)
    assert prediction.rank_curves.data is prediction.histogram.data is None


def test_prediction_explains_a_missing_tree():
    prediction = predict_tree(20, 20, Options())
    assert prediction.q is prediction.histogram is None
    assert "seen twice" in prediction.notes[0]


@pytest.mark.parametrize(("n", "k"), [(5, 6), (5, 0), (0, 0), (-3, 2), (MOST + 1, 2)])
def test_prediction_refuses_impossible_sizes(n, k):
    with pytest.raises(InputError):
        predict_tree(n, k, Options())


def test_the_slow_parts_of_scipy_are_not_imported():
    code = "import sys, unseen.analysis.shape.run; print({'scipy.stats', 'scipy.optimize'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


# Median KL by a literal implementation, whose 100 realizations leave it uncertain by about a tenth.
@pytest.mark.parametrize(
    ("name", "medians", "close"),
    [
        ("mta_lost_found_2014", {"random_tree": 0.054, "negative_binomial": 0.059}, True),
        ("us_counties_2010", {"lognormal": 0.024, "random_tree": 0.14}, False),
        ("german_municipalities_2023", {"lognormal": 0.083, "random_tree": 0.18}, False),
        ("world_population_2014", {"lognormal": 0.13, "random_tree": 0.15}, True),
        ("cath_superfamilies", {"random_tree": 0.029, "lognormal": 0.092}, False),
        ("brown_corpus_words", {"random_tree": 0.22, "lognormal": 0.89}, False),
    ],
)
def test_reference_verdicts(shared, name, medians, close):
    shape, _ = shape_of(data_set(shared, name), realizations=400)
    assert {model: shape.models[model].median_kl for model in medians} == approx(medians, rel=0.2)
    assert shape.close == close
    assert {shape.best, *shape.close_to} >= medians.keys() if close else shape.best == next(iter(medians))


def test_null_test_rejects_us_counties(shared):
    table = data_set(shared, "us_counties_2010")
    assert all(shape_of(table, seed=seed)[0].null_test.rejected for seed in range(5))


def test_prediction_takes_any_kind_of_whole_number():
    expected = predict_tree(959, 473, Options(realizations=2))
    assert predict_tree(np.int64(959), 473.0, Options(realizations=2)) == expected
    for n in (959.5, float("nan"), float("inf")):
        with pytest.raises(InputError, match="whole"):
            predict_tree(n, 473, Options())
