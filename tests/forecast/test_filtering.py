"""The question whether rare categories were removed, its answers, and the notes on the data."""

import numpy as np
import pytest
from scipy import stats

import unseen
from tests.forecast.samples import ZIPF, draw, holds
from unseen.analysis.forecast.filtered import lacks_singletons
from unseen.readers.inputs import Source
from unseen.report.compose import main_page
from unseen.report.text import result_text
from unseen.stats.table import FrequencyTable

QUESTION = "Were rare categories removed?"
RNG = np.random.default_rng(0)
SHOWN, HIDDEN = (draw(ZIPF[:20_000], 6000, RNG) for _ in range(2))
TABLE = RNG.poisson(RNG.lognormal(-3, 2.2, 1500) * RNG.gamma(0.5, 2, (12, 1500)))
TOTALS, SPREAD = TABLE.sum(axis=0), (TABLE > 0).sum(axis=0)
DENOISED = TABLE * (RNG.random(TABLE.shape) < (TABLE - 1) / 9)
CUTS = {
    "two samples": TABLE * (SPREAD >= 2),
    "a quarter": TABLE * (SPREAD >= 3),
    "total": TABLE * (TOTALS >= 10),
    "top 100": TABLE[:, np.argsort(-TOTALS)[:100]],
}


def analyse(counts, **options):
    counts = np.asarray(counts)
    named = [{f"c{at}": int(row[at]) for at in np.flatnonzero(row)} for row in np.atleast_2d(counts)]
    data = {f"s{at}": row for at, row in enumerate(named)} if counts.ndim == 2 else named[0]
    return unseen.analyze(data, **{"parts": ["forecast"], **options})


def asks(result):
    return main_page(result).question is not None


def codes(result):
    return [note.code for note in result.samples[0].notes if note.part is None]


@pytest.mark.parametrize("mean", [0.1, 1, 4, 8])
def test_equal_rates_give_the_fewest_singletons_that_any_population_can(mean):
    counts = np.arange(1, 30)
    expected = np.c_[counts, np.round(200_000 * stats.poisson.pmf(counts, mean))]
    assert not lacks_singletons(FrequencyTable.from_pairs(expected))
    expected[0, 1] = 0.2 * min(expected[:2, 1])
    assert lacks_singletons(FrequencyTable.from_pairs(expected))


def test_whole_samples_that_have_singletons_are_seldom_suspected():
    rng = np.random.default_rng(0)
    rates = (rng.lognormal(0, rng.uniform(0, 3), rng.choice([30, 300, 3000])) for _ in range(600))
    tables = [FrequencyTable.from_counts(draw(each, rng.choice([200, 2000, 20_000]), rng)) for each in rates]
    assert np.mean([lacks_singletons(table) for table in tables if table.seen(1)]) < 0.01


@pytest.mark.parametrize("counts", [TABLE, SHOWN, [1] * 496 + [2] * 252, [5000, 3000, 1500, 499, 1]])
def test_with_singletons_nothing_is_asked(counts):
    result = analyse(counts)
    assert not asks(result)
    assert all(sample.coverage for sample in result.all_samples)


@pytest.mark.parametrize("incidence", [False, True])
@pytest.mark.parametrize("cut", CUTS)
def test_a_cut_table_gives_no_coverage_and_no_forecast_anywhere(cut, incidence):
    result = analyse(CUTS[cut], incidence=incidence)
    assert asks(result)
    assert {(each.withheld, each.coverage, each.forecast, each.more_samples) for each in result.all_samples} == {
        (True, None, None, None)
    }


@pytest.mark.parametrize("cut", CUTS)
def test_every_answer_that_is_offered_ends_the_question(cut):
    for answer in main_page(analyse(CUTS[cut])).question.answers:
        result = analyse(CUTS[cut], min_count=answer)
        assert not asks(result)
        assert {sample.coverage is None for sample in result.all_samples} == {answer > 1}
        assert {sample.forecast is None for sample in result.all_samples} == {answer > 1}


@pytest.mark.parametrize("incidence", [False, True])
def test_a_list_of_exactly_100_is_asked_about_though_it_has_singletons(incidence):
    listed = TABLE[:, np.flatnonzero(TOTALS)[:100]]
    whole = analyse(listed, incidence=incidence).all_samples[-1]
    assert (whole.withheld, whole.coverage, whole.forecast_in("samples").effort) == (True, None, "samples")
    assert not asks(analyse(listed[:, 1:], incidence=incidence))


def test_samples_that_were_denoised_apart_still_say_what_more_of_them_would_add():
    pool = analyse(DENOISED[:6]).pooled
    assert (pool.forecast, pool.more_samples.coverage) == (None, None)
    assert holds(pool.more_samples.doubling, np.count_nonzero(DENOISED.any(axis=0) & ~DENOISED[:6].any(axis=0)))


def test_saying_that_others_were_removed_too_keeps_the_forecast_of_further_samples():
    without_singletons = TABLE * (TABLE > 1)
    before, after = (analyse(without_singletons, **given).pooled for given in ({}, {"min_count": 3}))
    assert after.more_samples.doubling == before.more_samples.doubling
    assert analyse(without_singletons, min_count=10).pooled.more_samples is None


def test_a_pool_of_samples_that_each_lost_their_singletons_has_no_deeper_forecast():
    result = analyse(TABLE * (TABLE > 1), min_count=2)
    assert all(sample.forecast for sample in result.samples)
    assert result.pooled.forecast is None


def test_lost_singletons_are_forecast_through_once_that_is_stated():
    assert analyse(SHOWN * (SHOWN > 1)).samples[0].forecast is None
    forecast = analyse(SHOWN * (SHOWN > 1), min_count=2, additional=[6000]).samples[0].forecast
    assert holds(forecast.predictions[0].new_categories, np.count_nonzero(HIDDEN[SHOWN == 0]))
    assert holds(forecast.filtering.unrecorded, np.count_nonzero(SHOWN == 1))
    assert (forecast.coverage, forecast.check, forecast.filtering.verdict) == (None, None, "filtered")


def test_distrusted_singletons_do_not_count_and_both_forecasts_are_shown():
    inflated = np.r_[TOTALS, np.ones(4000, dtype=int)]
    ours, clean = (analyse(each, additional=[500], min_count=2).samples[0].forecast for each in (inflated, TOTALS))
    assert ours.predictions[0].new_categories.estimate == pytest.approx(
        clean.predictions[0].new_categories.estimate, rel=0.01
    )
    trusting = analyse(inflated, additional=[500])
    assert codes(trusting) == ["many_singletons"]
    assert ours.filtering.trusting_all[0].new_categories.estimate == pytest.approx(
        trusting.samples[0].forecast.predictions[0].new_categories.estimate, rel=0.01
    )


def test_a_few_large_counts_are_no_census_until_that_is_stated():
    reads = [227, 96, 79, 78, 62, 34, 34, 23]
    result = unseen.analyze(reads, realizations=4)
    for text in (result_text(result), result._repr_html_()):
        assert QUESTION in " ".join(text.split())
        assert "--min-count" in text
        assert "no new" not in text
    assert (result.samples[0].coverage, result.samples[0].pitman_yor) == (None, None)
    assert analyse(reads, min_count=1).samples[0].coverage > 0.99


def test_a_log_is_asked_about_only_at_a_hard_edge():
    def log(counts):
        labels = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts))
        return unseen.analyze(Source("\n".join(f"c{at}" for at in labels).encode()), layout="log", parts="forecast")

    bursts = np.repeat([1, 2, 3, 4, 6], [15, 100, 50, 30, 20])
    assert [asks(log(counts)) for counts in (bursts, [90, 40, 12, 3], bursts[bursts > 1])] == [False, False, True]


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([40, 25, 9, 4, 3], ["no_singletons"]),
        (np.repeat([1, 2, 3, 4, 9], [8, 80, 40, 25, 9]), ["maybe_filtered"]),
        ([57], ["one_category", "no_singletons"]),
        ([1] * 5000 + [2], ["nearly_all_singletons"]),
        ([14, 6, 1], ["small_sample"]),
        (SHOWN, []),
    ],
)
def test_odd_data_get_their_note(counts, expected):
    assert codes(analyse(counts)) == expected


def test_a_question_that_a_filter_leaves_unanswered_is_named():
    table = {"a": {"oak": 227, "ash": 96, "elm": 23}, "b": {"oak": 79, "yew": 62, "box": 34}}
    asked = {"budget": 500, "further": 50, "parts": "forecast"}
    assert "no answer to `further` and `budget`" in " ".join(str(unseen.analyze(table, **asked)).split())
    assert "no answer to" not in str(unseen.analyze(table, min_count=1, **asked))
