import numpy as np
import pytest
from pytest import approx

from tests.shape import oracle
from tests.shape.samples import AEROBIC, BUTTERFLIES, DEBIAN, counts_of, shape_of
from tests.species.oracle import random_table
from unseen.analysis.context import Context
from unseen.analysis.options import Options
from unseen.analysis.results import SampleResult
from unseen.analysis.shape import run
from unseen.analysis.shape.result import MODEL_LABELS, ModelFit, Shape
from unseen.analysis.shape.run import outside_band, run_batch
from unseen.data import Sample
from unseen.errors import InputError
from unseen.figures.terms import Terms
from unseen.report.page import Page
from unseen.report.sections.shape import methods, sections
from unseen.report.tree import predict_tree
from unseen.results import Band
from unseen.stats.table import FrequencyTable
from unseen.stats.tree.bootstrap import Bootstrap, cut_tree, p_value
from unseen.stats.tree.depth import leaves_for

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


@pytest.mark.parametrize(("gap", "tied"), [(0, True), (0.05, True), (0.25, False), (2, False)])
def test_models_tie_where_their_medians_cannot_be_told_apart(gap, tied, monkeypatch):
    # With a deviation of 0.6 in ln KL, 100 realizations fix the gap between two medians to 0.11.
    monkeypatch.setattr(run, "divergences", lambda table, kl: np.array(kl))

    def drawing(centre):
        return lambda count, rng: tuple(rng.lognormal(centre, 0.6, count))

    draws, found = {"random_tree": drawing(0), "lognormal": drawing(gap)}, []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        field = {name: run.Contender({}, draw(100, rng), draw) for name, draw in draws.items()}
        fits = {
            name: ModelFit(parameters={}, median_kl=np.median(one.curves), kl=one.curves) for name, one in field.items()
        }
        found.append(len(run.contest(AEROBIC, field, fits, Context(Options(seed=seed)))) == 2)
    assert np.mean(np.array(found) == tied) >= 0.9


def test_a_negative_binomial_at_its_limit_is_no_rival_to_the_log_series():
    counts = np.random.default_rng(1).logseries(0.98, 3000)
    shape, _ = shape_of(FrequencyTable.from_counts([*counts, *[1] * 100]))
    assert shape.models["negative_binomial"].parameters["r"] == 0
    assert shape.nearest == ["log_series"]


@pytest.mark.parametrize(
    ("best", "close_to", "nearest"),
    [
        ("random_tree", ["log_series", "negative_binomial"], ["random_tree", "negative_binomial"]),
        ("log_series", ["negative_binomial"], ["log_series", "negative_binomial"]),
        ("log_series", ["random_tree"], ["random_tree", "log_series"]),
    ],
)
def test_a_negative_binomial_stands_for_its_special_cases_in_a_wider_tie(best, close_to, nearest):
    fits = dict.fromkeys(MODEL_LABELS, ModelFit(parameters={"r": 0.3}, median_kl=1, kl=[1]))
    assert Shape(q=1, unseen=0, shapiro_w=1, best=best, close_to=close_to, models=fits).nearest == nearest


def test_a_batch_gives_each_sample_the_numbers_that_it_has_alone():
    rng = np.random.default_rng(0)
    tables = [random_table(rng) for _ in range(25)] + [FrequencyTable.from_counts(counts) for counts in ([1, 1], [9])]
    together = run_batch([Sample("", table) for table in tables], [Context(Options(), brief=True) for _ in tables])
    assert together == [shape_of(table, brief=True)[0] for table in tables]


@pytest.mark.parametrize("withheld", [False, True])
def test_the_section_marks_the_nearest_model_and_keeps_back_what_is_withheld(withheld):
    shape, _ = shape_of(BUTTERFLIES, withheld=withheld)
    sample = SampleResult(name="", n=1, k=1, singletons=0, doubletons=0, frequencies=[], shape=shape, withheld=withheld)
    page = Page("", sections=list(sections(sample, Terms())))
    exhibits = {exhibit.name: exhibit for exhibit in page.exhibits()}
    for name in ("ranks-log", "histogram", "divergence"):
        marked = {series.name.split(" (")[0].lower() for series in exhibits[name].series if "nearest" in series.name}
        assert marked == {MODEL_LABELS[model] for model in shape.nearest}
    assert (shape.q is None) == (shape.unseen is None) == withheld
    assert ('"q":' in shape.model_dump_json(exclude_none=True)) != withheld
    assert ("empty" in str(list(exhibits["tree"].rows()))) != withheld
    assert ("still unseen" in exhibits["histogram"].caption) != withheld


@pytest.mark.parametrize(
    ("pairs", "options", "named"),
    [
        (AEROBIC.pairs(), {}, {"D'Amico", "100 draws", "lognormal", "geometric", "bootstrap"}),
        (AEROBIC.pairs(), {"brief": True}, {"D'Amico"}),
        ([(500, 3)], {"realizations": 5}, {"D'Amico", "5 draws", "lognormal", "geometric", "bootstrap"}),
        ([(1, MOST - 2), (2, 1)], {}, {"D'Amico", "lognormal", "geometric"}),
        ([(1, 40)], {}, set()),
    ],
)
def test_the_methods_name_only_what_was_done(pairs, options, named):
    shape, _ = shape_of(FrequencyTable.from_pairs(pairs), **options)
    sample = SampleResult(name="", n=1, k=1, singletons=0, doubletons=0, frequencies=[], shape=shape)
    text = " ".join(methods(sample, Terms()))
    assert {
        word for word in ("D'Amico", "100 draws", "5 draws", "lognormal", "geometric", "bootstrap") if word in text
    } == named


def test_ranges_outside_the_band():
    band = Band(estimate=[5] * 6, lower=[4] * 6, upper=[6] * 6)
    found = outside_band(np.array([1, 2, 4, 8, 16, 32]), np.array([9.0, 7, 6, 4, 3, 7]), band)
    assert [(one.first, one.last, one.side) for one in found] == [(1, 2, "above"), (16, 16, "below"), (32, 32, "above")]


@pytest.mark.parametrize(("n", "q", "least"), [(50_000, 150, 1), (600, 800, 1), (8000, 600, 3)])
def test_p_values_of_unselected_literal_trees_are_uniform(n, q, least):
    rng, found = np.random.default_rng(0), []
    for shares in oracle.binary_shares(q, 60, rng):
        counts = oracle.fill(shares, n, rng)
        table = FrequencyTable.from_counts(counts[counts >= least])
        size = (round(leaves_for(n, table.k)), n) if least == 1 else cut_tree(table, least)
        trees = Bootstrap(table, least, *size, 9, rng)
        found.append([p_value(trees.distances()), p_value(trees.deficits())])
    assert np.mean(np.array(found) <= 0.2, axis=0) == approx([0.2, 0.2], abs=0.13)
    assert np.mean(found, axis=0) == approx([0.55, 0.55], abs=0.1)


def test_the_tree_can_be_rejected_however_few_realizations_are_asked_for():
    shape, _ = shape_of(DEBIAN, realizations=2)
    assert (shape.null_test.p_value, shape.null_test.rejected, shape.plausible) == (0.025, True, ["poisson_lognormal"])


@pytest.mark.parametrize(
    ("pairs", "q", "names", "code"),
    [
        ([(57, 1)], 1, set(), "no_shape"),
        ([(1, 40)], None, set(), "no_tree"),
        ([(30, 1), (31, 1)], 2, {"random_tree", *RIVALS}, "few_categories"),
        ([(500, 3)], 3, {"random_tree", *RIVALS} - {"lognormal"}, "model_not_applicable"),
        ([(1, 1), (MOST - 1, 1)], 2, {"random_tree", *RIVALS}, "no_shapiro_w"),
        ([(1, MOST - 2), (2, 1)], approx(7.9e58, rel=0.02), RIVALS, "no_realizations"),
    ],
)
def test_odd_samples_get_what_can_be_said(pairs, q, names, code):
    shape, notes = shape_of(FrequencyTable.from_pairs(pairs))
    assert (shape.q, shape.models.keys()) == (q, names)
    assert code in notes


def test_a_tolerance_that_cannot_be_met_is_reported():
    shape, notes = shape_of(FrequencyTable.from_pairs([(1, 10**7), (20, 10**6)]), tolerance=0, realizations=20)
    assert 0 < shape.models["random_tree"].parameters["tolerance"] < 1e-3
    assert "within 0% of yours" in notes["tolerance_widened"]


@pytest.mark.parametrize("seed", range(12))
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
    for fit in shape.fits:
        # No law can beat the sample's own frequencies.
        assert fit.log_likelihood <= table.f @ np.log(table.f / table.k) + 1e-6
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


def test_prediction_takes_any_kind_of_whole_number():
    expected = predict_tree(959, 473, Options(realizations=2))
    assert predict_tree(np.int64(959), 473.0, Options(realizations=2)) == expected
    for n in (959.5, float("nan"), float("inf")):
        with pytest.raises(InputError, match="whole"):
            predict_tree(n, 473, Options())
