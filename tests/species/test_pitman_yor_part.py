import numpy as np
import pytest

from tests.shape.samples import AEROBIC
from tests.species.oracle import random_table
from unseen.analysis.context import Context
from unseen.analysis.options import Options
from unseen.analysis.pitman_yor import run_batch
from unseen.data import Sample
from unseen.stats.gibbs.pitman_yor import fit
from unseen.stats.table import FrequencyTable

IN_FULL = ["species_sampling"]


def analyse(table, brief=False, withheld=False, **options):
    context = Context(Options(**options), items="reads", categories="genes", brief=brief, withheld=withheld)
    return run_batch([Sample("sample", table)], [context])[0], [note.code for note in context.notes]


def test_good_toulmin_is_marked_where_inadmissible():
    result, notes = analyse(AEROBIC, additional=[959, 1500])
    within, beyond = result.predictions
    assert (within.good_toulmin, within.good_toulmin_admissible) == (305, True)
    assert (beyond.good_toulmin, beyond.good_toulmin_admissible) == (None, False)
    assert beyond.good_toulmin_sum == pytest.approx(4.8e10, rel=0.01)
    assert result.curves.good_toulmin.new_admissible_until == 959
    assert notes == ["good_toulmin_inadmissible"]
    assert analyse(AEROBIC, additional=[500])[1] == []


def test_the_curve_passes_through_the_predictions():
    result, _ = analyse(AEROBIC)
    at, band = result.curves.additional.index(959), result.curves.new_categories
    assert (band.estimate[at], band.lower[at], band.upper[at]) == (306.31, 271, 342)


def test_a_brief_run_drops_curves_and_extras_and_changes_nothing_else():
    full, brief = analyse(AEROBIC)[0], analyse(AEROBIC, brief=True, extras=IN_FULL)[0]
    assert brief == full.model_copy(update={"curves": None})
    assert (full.species_sampling, full.largest_sample) == (None, None)


@pytest.mark.parametrize(("counts", "reason"), [([1], "seen twice"), ([1, 1, 1], "seen twice"), ([57], "one kind")])
def test_the_extremes_get_a_reason(counts, reason):
    context = Context(Options())
    assert run_batch([Sample("", FrequencyTable.from_counts(counts))], [context]) == [None]
    assert [(note.code, reason in note.values["reason"]) for note in context.notes] == [("not_applicable", True)]


def test_nothing_is_fitted_where_completeness_is_withheld():
    result, notes = analyse(AEROBIC, withheld=True, extras=IN_FULL)
    assert (result, notes) == (None, ["predictions_withheld"])


def test_a_batch_gives_each_sample_the_numbers_that_it_has_alone():
    rng = np.random.default_rng(0)
    tables = [FrequencyTable.from_counts(rng.zipf(rng.uniform(1.5, 3), rng.integers(1, 300))) for _ in range(25)]
    tables.insert(3, FrequencyTable.from_counts([1, 1]))
    contexts = [Context(Options(), brief=True) for _ in tables]
    together = run_batch([Sample("", table) for table in tables], contexts)
    assert together == [analyse(table, brief=True)[0] for table in tables]


def test_the_largest_sample_is_the_last_above_the_threshold():
    size = analyse(AEROBIC, discovery_threshold=0.25)[0].largest_sample.additional
    last, following = fit(AEROBIC).discovery_probability([size, size + 1])
    assert last >= 0.25 > following
    assert analyse(AEROBIC, extras=IN_FULL)[0].largest_sample.threshold == 0.2


@pytest.mark.parametrize(("threshold", "status"), [(0.5, "already_below"), (1e-9, "out_of_reach")])
def test_a_threshold_with_no_answer_says_why(threshold, status):
    largest = analyse(AEROBIC, discovery_threshold=threshold)[0].largest_sample
    assert (largest.status, largest.additional) == (status, None)


def test_rare_variety_now_is_what_was_seen():
    now = analyse(AEROBIC, extras=IN_FULL, rare_threshold=2)[0].species_sampling.rare_variety[0]
    assert (now.additional, now.old, now.new) == (0, 346 + 57, 0)
    assert [row.turing for row in now.by_count[:2]] == [346 / 959, 2 * 57 / 959]


def test_the_comparison_picks_the_family_that_made_the_data():
    assert analyse(AEROBIC, extras=IN_FULL)[0].species_sampling.best_prior == "pitman_yor"
    even = FrequencyTable.from_counts(np.random.default_rng(0).poisson(3, 500))
    full = analyse(even, extras=IN_FULL)[0].species_sampling
    assert full.best_prior == "negative_sigma"
    total = full.priors[2].total_categories
    assert total.lower <= 500 <= total.upper < 540


@pytest.mark.parametrize("seed", range(30))
def test_any_table_gives_possible_values(seed):
    table = random_table(np.random.default_rng(seed))
    result, _ = analyse(table, extras=IN_FULL, additional=[0, 1, 2001, table.n, 10**18], rare_threshold=40)
    for prediction, law in zip(result.predictions, result.species_sampling.distributions, strict=True):
        new = prediction.new_categories
        assert 0 <= new.lower <= new.estimate <= new.upper <= prediction.additional
        assert 0 <= prediction.discovery_probability <= result.discovery_probability <= 1
        assert sum(law.probability) == pytest.approx(1, abs=1e-4)
    for curve in result.curves.new_categories.model_dump().values():
        assert curve == sorted(curve)
    assert len(result.model_dump_json()) < 60_000
