"""Cut-offs, `min_count`, and the notes on the data."""

import numpy as np
import pytest

from benchmarks.data_folder import data_set
from benchmarks.forecast_cases import without_below
from tests.forecast.samples import draw, forecast_of, holds, zipf_table
from unseen.analysis.context import Context
from unseen.analysis.forecast.cautions import caution
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.stats.forecast.cutoff import find_cutoff
from unseen.stats.table import FrequencyTable, NoEstimate

WHOLE = zipf_table(100_000)


def with_singletons(table, singletons):
    return FrequencyTable.from_pairs([(1, singletons), *table.pairs()[1:]])


def cautions_for(table, **options):
    context = Context(Options(**options))
    return caution(Sample("", table), context), {note.code: note.message for note in context.notes}


@pytest.mark.parametrize("least", [2, 5, 11, 50])
def test_a_cut_off_is_found_and_seen_through(least):
    forecast, _ = forecast_of(without_below(WHOLE, least))
    assert (forecast.filtering.verdict, forecast.filtering.min_count) == ("filtered", least)
    assert holds(forecast.filtering.unrecorded, WHOLE.f[WHOLE.j < least].sum())
    assert holds(forecast.coverage, 1 - WHOLE.seen(1) / WHOLE.n)
    assert forecast.coverage.estimate < 0.99
    assert forecast.check is None


def test_a_few_surviving_singletons_do_not_hide_a_filter():
    assert find_cutoff(with_singletons(WHOLE, 20)) == ("filtered", 2)


def test_items_recorded_in_pairs_are_not_a_filter():
    assert find_cutoff(FrequencyTable.from_pairs([[1, 30], [2, 400], [3, 10], [4, 90]])) == ("unfiltered", 1)


@pytest.mark.parametrize("seed", range(8))
def test_a_census_is_not_called_filtered(seed):
    rng = np.random.default_rng(seed)
    for counts in (rng.lognormal(10, 1.4, 3000), rng.poisson(50, 3000), rng.poisson(50, 200), rng.poisson(1000, 26)):
        assert find_cutoff(FrequencyTable.from_counts(counts)) == ("census", 1)


def test_unfiltered_samples_get_no_caution():
    rng = np.random.default_rng(0)
    for deviation in np.linspace(0, 2.5, 50):
        table = FrequencyTable.from_counts(draw(rng.lognormal(0, deviation, 1000), 3000, rng))
        assert cautions_for(table) == (False, {})


def test_min_count_ignores_the_low_counts_and_shows_both_answers():
    inflated = with_singletons(WHOLE, 10 * WHOLE.seen(1))
    ours, clean = (forecast_of(table, additional=[WHOLE.n], min_count=2)[0] for table in (inflated, WHOLE))
    new = ours.predictions[0].new_categories
    assert new.estimate == pytest.approx(clean.predictions[0].new_categories.estimate, rel=1e-9)
    assert holds(new, clean.filtering.trusting_all[0].new_categories.estimate)
    assert ours.filtering.trusting_all == forecast_of(inflated, additional=[WHOLE.n])[0].predictions
    assert ours.filtering.given
    assert list(cautions_for(inflated)[1]) == ["many_singletons"]
    assert list(cautions_for(inflated, min_count=2)[1]) == ["min_count"]


def test_a_min_count_of_one_overrules_the_detection():
    table = without_below(WHOLE, 5)
    assert forecast_of(table, min_count=1)[0].filtering.min_count == 1
    assert (cautions_for(table)[0], cautions_for(table, min_count=1)[0]) == (True, False)


@pytest.mark.parametrize(("counts", "min_count", "reason"), [([1, 2, 3], 4, "No count"), ([1, 500], 101, "from 100")])
def test_a_min_count_that_leaves_too_little_is_refused(counts, min_count, reason):
    with pytest.raises(NoEstimate, match=reason):
        forecast_of(FrequencyTable.from_counts(counts), min_count=min_count)


@pytest.mark.parametrize(
    ("counts", "suspect", "code", "words"),
    [
        ([40, 25, 9, 4, 3], True, "no_singletons", "cannot tell"),
        ([310, 120, 44, 17, 8, 5, 3, 2, 2, 2], True, "filtered", "denoising"),
        ([500, 200, 60, 30, 20, 9, 4, 2], True, "no_singletons", "rarefying"),
        ([57], True, "one_category", "one kind"),
        ([1] * 5000 + [2], False, "nearly_all_singletons", "duplicates"),
        ([5000, 3000, 1500, 499, 1], False, "saturated", "above 99.9%"),
        ([14, 6], True, "small_sample", "14% of all items would be missed 1 time in 20"),
        (np.repeat([1, 2, 3, 4, 5], [900, 40, 22, 14, 9]), False, "many_singletons", "minimum count to 2"),
    ],
)
def test_odd_data_get_their_note(counts, suspect, code, words):
    found, notes = cautions_for(FrequencyTable.from_counts(counts))
    assert found == suspect
    assert words in notes[code]


@pytest.mark.parametrize(
    ("name", "cutoff"),
    [
        ("us_baby_names_2017", ("filtered", 5)),
        ("us_counties_2010", ("census", 1)),
        ("german_municipalities_2023", ("census", 1)),
        ("world_population_2014", ("census", 1)),
        ("mta_lost_found_2014", ("unfiltered", 1)),
    ],
)
def test_real_cut_offs_and_censuses(shared, name, cutoff):
    assert find_cutoff(data_set(shared, name)) == cutoff
