"""Cut-offs, `min_count`, and the notes on the data."""

import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csr_array

from benchmarks import filtering
from benchmarks.data_folder import data_set
from benchmarks.forecast_cases import without_below
from tests.forecast.samples import ZIPF, draw, forecast_of, holds, log_sample, zipf_table
from unseen.analysis.context import Context
from unseen.analysis.forecast.cautions import caution
from unseen.analysis.forecast.forecaster import forecaster, forecasters
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.report.notes import message
from unseen.report.page import Terms
from unseen.stats.forecast import cutoff as cutoff_module
from unseen.stats.forecast.cutoff import find_cutoff
from unseen.stats.table import FrequencyTable, NoEstimate

WHOLE = zipf_table(100_000)


def with_singletons(table, singletons):
    return FrequencyTable.from_pairs([(1, singletons), *table.pairs()[1:]])


def cautions_for(data, sequences=False, **options):
    context = Context(Options(**options), sequences=sequences)
    withheld = caution(data if isinstance(data, Sample) else Sample("", data), context)
    return withheld, {note.code: message(note, Terms()) for note in context.notes}


def pool_of(counts):
    return Sample("", FrequencyTable.from_counts(counts.sum(axis=0)), by_unit=csr_array(counts))


def doubling(table):
    return forecaster(Sample("", table), Context(Options())).predictions([table.n])[0].new_categories


@pytest.mark.parametrize("least", [2, 5, 11, 50])
def test_a_cut_off_is_found_and_seen_through(least):
    forecast, _ = forecast_of(without_below(WHOLE, least))
    assert (forecast.filtering.verdict, forecast.filtering.min_count) == ("filtered", least)
    assert holds(forecast.filtering.unrecorded, WHOLE.f[WHOLE.j < least].sum())
    fitted = forecaster(Sample("", without_below(WHOLE, least)), Context(Options()))
    _, lower, upper = fitted.projection([0]).chance[:, 0]
    assert lower < WHOLE.seen(1) / WHOLE.n < upper
    assert forecast.check is None


def test_a_few_surviving_singletons_do_not_hide_a_filter():
    assert find_cutoff(with_singletons(WHOLE, 20))[:2] == ("filtered", 2)


def test_items_recorded_in_pairs_are_not_a_filter():
    assert find_cutoff(FrequencyTable.from_pairs([[1, 30], [2, 400], [3, 10], [4, 90]]))[:2] == ("unfiltered", 1)


@pytest.mark.parametrize("seed", range(8))
def test_a_census_is_not_called_filtered(seed):
    rng = np.random.default_rng(seed)
    for counts in (rng.lognormal(10, 1.4, 3000), rng.poisson(50, 3000), rng.poisson(50, 200), rng.poisson(1000, 26)):
        assert find_cutoff(FrequencyTable.from_counts(counts))[:2] == ("census", 1)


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
        (np.repeat([2, 3, 4, 5, 9], [40, 20, 12, 8, 5]), True, "filtered", "Singletons were likely filtered"),
        (np.repeat([1, 2, 3, 4, 5, 9], [5, 16, 9, 6, 4, 3]), True, "few_singletons", "may be chance"),
        ([57], True, "one_category", "one kind"),
        ([1] * 5000 + [2], False, "nearly_all_singletons", "duplicates"),
        ([14, 6], False, "small_sample", "14% of all items would be missed 1 time in 20"),
        (np.repeat([1, 2, 3, 4, 5], [900, 40, 22, 14, 9]), False, "many_singletons", "minimum count to 2"),
    ],
)
def test_odd_data_get_their_note(counts, suspect, code, words):
    found, notes = cautions_for(FrequencyTable.from_counts(counts))
    assert (found, list(notes)) == (suspect, [code])
    assert words in notes[code]


@pytest.mark.parametrize(
    ("name", "cutoff"),
    [
        ("us_baby_names_2017", ("filtered", 5)),
        ("us_counties_2010", ("census", 1)),
        ("german_municipalities_2023", ("census", 1)),
        ("world_population_2014", ("census", 1)),
        ("birds_barrington", ("unfiltered", 1)),
        ("mta_lost_found_2014", ("unfiltered", 1)),
    ],
)
def test_real_cut_offs_and_censuses(shared, name, cutoff):
    assert find_cutoff(data_set(shared, name))[:2] == cutoff


def test_good_news_is_no_caution():
    assert cautions_for(FrequencyTable.from_counts([5000, 3000, 1500, 499, 1])) == (False, {})
    assert cautions_for(FrequencyTable.from_counts(np.random.default_rng(0).poisson(50, 200))) == (False, {})


@pytest.mark.parametrize("counts", [[310, 120, 44, 17, 8, 5, 3, 2, 2, 2], np.repeat([2, 3, 4, 9], [40, 20, 12, 5])])
def test_denoising_is_named_for_sequences_only(counts):
    for sequences in (True, False):
        withheld, notes = cautions_for(FrequencyTable.from_counts(counts), sequences)
        assert (withheld, ["denoising" in text for text in notes.values()]) == (True, [sequences])


def test_reads_without_singletons_are_never_called_complete():
    table = FrequencyTable.from_counts([500, 3000, 20_000])
    assert (cautions_for(table)[0], cautions_for(table, sequences=True)[0]) == (False, True)


def test_a_populations_bins_are_those_of_its_poisson_mixture():
    densities, prior, _ = cutoff_module._populations()
    bins, log_chances, *_ = cutoff_module._models(2)
    density, rates = densities[prior.argmax()], 2 * np.exp(cutoff_module.LOG_RATES)
    by_count = stats.poisson.pmf(np.arange(1, bins[-1])[:, None], rates) @ density
    for chances, leak in zip(np.exp(log_chances[:, prior.argmax()]), (1, *cutoff_module.LEAKS * 2), strict=True):
        binned = np.add.reduceat(np.r_[leak * by_count[0], by_count[1:]], bins[:-1].astype(int) - 1)
        assert chances == pytest.approx(binned / binned.sum(), abs=2e-5)


@pytest.mark.parametrize("mean", [0.5, 1, 2, 4, 8])
def test_the_expected_table_of_equal_rates_passes_and_fails_once_thinned(mean):
    counts = np.arange(1, 30)
    table = FrequencyTable.from_pairs(np.c_[counts, np.round(20_000 * stats.poisson.pmf(counts, mean))])
    assert not find_cutoff(table).suspect
    assert find_cutoff(with_singletons(table, 0)).suspect


def test_over_many_shapes_few_are_accused_and_few_slip_through():
    rng = np.random.default_rng(0)
    whole = filtering.whole_samples(4, rng)
    assert np.mean([find_cutoff(table).verdict == "filtered" for table in whole]) < 0.01
    assert np.mean([find_cutoff(table).suspect for table in whole if table.seen(1)]) < 0.05
    thinned = [filtering.losing_singletons(table, rng) for table in whole if table.seen(1) >= 50]
    assert np.mean([find_cutoff(table).suspect for table in thinned]) > 0.9


def test_one_item_seldom_moves_the_forecast_by_a_third_and_never_doubles_it():
    rng, moves = np.random.default_rng(0), []
    for rates in filtering.populations(300, rng):
        whole = FrequencyTable.from_counts(draw(rates, 1000, rng))
        assert filtering.largest_move(whole) < 4 / 3
        filtered = (filtering.losing_singletons(whole, rng), without_below(whole, 2), without_below(whole, 5))
        moves += map(filtering.largest_move, filtered)
    assert max(moves) < 2
    assert np.mean(np.array(moves) > 4 / 3) < 0.15


@pytest.mark.parametrize("strays", [0, 1, 3])
def test_a_small_table_cut_at_10_gets_the_forecast_of_its_cut_off(strays):
    cut = without_below(zipf_table(), 10)
    known = forecaster(Sample("", cut), Context(Options(min_count=10))).predictions([cut.n])[0].new_categories
    table = FrequencyTable.from_pairs([(1, strays), *cut.pairs()])
    assert find_cutoff(table).suspect
    assert find_cutoff(table).min_count == 10
    assert doubling(table).estimate == pytest.approx(known.estimate, rel=0.15)
    # What the population itself would give.
    chances = ZIPF / ZIPF.sum()
    truth = np.sum((1 - chances) ** 5000 * (1 - (1 - chances) ** cut.n))
    assert truth / 4 < doubling(table).estimate < truth
    assert holds(doubling(table), truth)


def test_real_cuts_are_forecast_nearly_as_well_as_with_the_cut_off_given(shared):
    cuts = filtering.real_cuts(shared, np.random.default_rng(1), sizes=[1000], cuts=[2, 5])
    assert len(cuts) == 5
    for (_, _, least), cases in cuts.items():
        assert filtering.real_scores(cases)[0] < filtering.real_scores(cases, least)[0] + 0.35


@pytest.mark.parametrize("pairs", [[(3, 1), (6, 23)], [(6, 21), (7, 2)], [(20, 100), (21, 40)]])
def test_a_rota_is_not_a_filter(pairs):
    table = FrequencyTable.from_pairs(pairs)
    log = log_sample(np.repeat(np.arange(table.k), np.repeat(table.counts, table.categories)))
    assert (cautions_for(table)[0], cautions_for(log)[0]) == (False, False)
    assert doubling(table).estimate < 1


def test_a_doubtful_filter_widens_the_range_more_than_it_moves_the_estimate():
    table = FrequencyTable.from_counts(np.repeat([1, 2, 3, 4, 5, 9], [5, 16, 9, 6, 4, 3]))
    forecast, _ = forecast_of(table)
    ours, trusting = forecast.predictions[0].new_categories, forecast.filtering.trusting_all[0].new_categories
    assert (forecast.filtering.verdict, forecast.filtering.unrecorded.lower) == ("cannot_tell", 0)
    assert 0 < forecast.filtering.weight < 0.2
    assert trusting.estimate < ours.estimate < trusting.upper < ours.upper / 2


def test_a_pool_is_judged_with_its_samples_in_mind():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(-1, 2, 2000), (40, 2000))
    assert not cautions_for(pool_of(counts))[0]
    # Singletons dropped from each sample leave a pool that looks rough, and totals cut off leave singletons in each.
    assert "filtered" in cautions_for(pool_of(counts * (counts > 1)))[1]
    assert "filtered" in cautions_for(pool_of(counts * (counts.sum(axis=0) >= 10)))[1]


def test_the_pool_of_the_mite_cores_is_not_accused(shared):
    path = shared / "data" / "studies" / "mite" / "mite.csv"
    counts = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 36), dtype=int)
    assert cautions_for(pool_of(counts)) == (False, {})


def test_bursts_in_a_log_are_not_a_filter_but_a_cut_off_is():
    counts = np.repeat([1, 2, 3, 4, 6], [15, 100, 50, 30, 20])
    for kept, withheld in ((counts, False), (counts[counts > 1], True)):
        labels = np.random.default_rng(0).permutation(np.repeat(np.arange(kept.size), kept))
        assert cautions_for(log_sample(labels))[0] == withheld


def test_a_batch_gives_each_sample_its_own_forecast():
    tables = [
        zipf_table(),
        without_below(zipf_table(3_000_000), 150),
        FrequencyTable.from_counts([7, 4, 2, 2]),
        without_below(WHOLE, 5),
    ]
    batch = forecasters([Sample("", table) for table in tables], [Context(Options())] * 4)
    assert isinstance(batch[1], NoEstimate)
    for row in (0, 2, 3):
        found = batch[row].predictions([tables[row].n])[0].new_categories
        assert found.estimate == pytest.approx(doubling(tables[row]).estimate)


@pytest.mark.parametrize("pairs", [[[1, 120], [2, 40]], [[1, 346], [2, 57]], [[1, 1200], [2, 400]]])
def test_a_table_of_mostly_singletons_has_not_lost_them(pairs):
    forecast, _ = forecast_of(FrequencyTable.from_pairs(pairs))
    assert forecast.filtering.verdict == "unfiltered"
    assert forecast.doubling.estimate < pairs[0][1]


def test_a_small_plot_with_singletons_keeps_its_coverage():
    assert find_cutoff(FrequencyTable.from_counts([26, 6, 5, 4, 4, 4, 3, 3, 1, 1])).verdict == "unfiltered"
