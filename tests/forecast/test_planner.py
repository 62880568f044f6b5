import json

import numpy as np
import pytest
from scipy import stats

import unseen
from tests.forecast.samples import ZIPF, draw, forecast_of, holds, zipf_table
from unseen.analysis.options import OptionError, Questions
from unseen.analysis.results import Result
from unseen.readers.inputs import Source
from unseen.report.plans import answered
from unseen.stats.forecast.posterior import posterior
from unseen.stats.table import FrequencyTable

TABLE = zipf_table()


def planner_of(table, **options):
    stored = Result.model_validate_json(analyze({"frequencies": table.pairs()}, **options).model_dump_json())
    return lambda **questions: answered(stored, stored.samples[0], Questions(**questions))


def analyze(request, **options):
    return unseen.analyze(Source(json.dumps(request).encode(), kind="request"), parts=["forecast"], **options)


@pytest.fixture(scope="module")
def ask():
    return planner_of(TABLE)


def predictions_at(sizes):
    additional = [int(size) for size in (sizes.estimate, sizes.lower, sizes.upper)]
    return forecast_of(TABLE, brief=True, additional=additional)[0].predictions


@pytest.mark.parametrize("size", [0, 7, 4321, 777_777])
def test_the_stored_fit_agrees_with_a_fresh_forecast(ask, size):
    answer, (fresh,) = ask(further=size).further, forecast_of(TABLE, brief=True, additional=[size])[0].predictions
    assert answer.new_categories.estimate == pytest.approx(fresh.new_categories.estimate, rel=2e-3)
    assert answer.coverage.model_dump() == pytest.approx(fresh.coverage.model_dump(), abs=3e-4)
    assert answer.total_categories.estimate == pytest.approx(TABLE.k + answer.new_categories.estimate)
    assert ask(population=TABLE.n + size).population.new_categories == answer.new_categories


@pytest.mark.parametrize("seed", range(6))
def test_the_planners_interval_is_the_forecasts_from_one_item_upwards(seed):
    rng = np.random.default_rng(seed)
    rates = (ZIPF, np.ones(3000), rng.lognormal(0, 2, 900))[seed % 3]
    table = FrequencyTable.from_counts(draw(rates, int(10 ** rng.uniform(2, 6)), rng))
    sizes, level = np.unique(np.geomspace(1, 50 * table.n, 30).astype(int)).tolist(), rng.choice([0.8, 0.95])
    ask, forecast = planner_of(table, level=level), forecast_of(table, brief=True, additional=sizes, level=level)[0]
    planned = [ask(further=size).further.new_categories for size in sizes]
    assert planned == [each.new_categories for each in forecast.predictions]
    # Both are read off the stored curve, which must in turn be the model's.
    own = posterior(table).projection(np.array(sizes, dtype=float), level).tidy().new
    # The lower limit of an even sample bends where a finite list becomes possible.
    assert forecast.fit.projection().at(np.array(sizes)).new == pytest.approx(own, rel=2e-2, abs=0.2)


def test_a_few_more_items_have_the_limits_of_a_poisson_count():
    new = planner_of(zipf_table(10**6))(further=400).further.new_categories
    assert (new.lower, new.upper) == pytest.approx(stats.poisson.ppf([0.025, 0.975], new.estimate), abs=1)


def test_a_coverage_target_inverts_the_forecast_and_its_limits(ask):
    likely, soonest, latest = predictions_at(ask(target_coverage=0.8).target_coverage.additional)
    reached = likely.coverage.estimate, soonest.coverage.upper, latest.coverage.lower
    assert reached == pytest.approx([0.8] * 3, abs=3e-4)


def test_a_target_of_new_categories_inverts_the_forecast_and_its_limits(ask):
    likely, soonest, latest = predictions_at(ask(target_new=3000).target_new.additional)
    reached = likely.new_categories.estimate, soonest.new_categories.upper, latest.new_categories.lower
    assert reached == pytest.approx([3000] * 3, rel=2e-3)


def test_stopping_maximises_profit(ask):
    prices = {"cost_per_item": 2, "value_per_discovery": 11}
    stop = ask(**prices).stop
    best = stop.additional.estimate
    sizes = [int(share * best) for share in (0.9, 1, 1.1)]
    found = forecast_of(TABLE, brief=True, additional=sizes)[0].predictions
    assert np.argmax([11 * each.new_categories.estimate - 2 * each.additional for each in found]) == 1
    assert stop.cost.estimate == 2 * best
    assert "effort pays" in ask(further=1000, **prices).further.message
    assert "effort does not pay" in ask(further=10**8, **prices).further.message


@pytest.mark.parametrize(("multiple", "is_given"), [(60, True), (650, False)])
def test_advice_on_where_to_stop_goes_no_further_than_the_forecast_was_tested(ask, multiple, is_given):
    chance = 1 - ask(further=multiple * TABLE.n).further.coverage.estimate
    stop = ask(cost_per_item=1, value_per_discovery=1 / chance).stop
    if is_given:
        assert stop.additional.estimate == pytest.approx(multiple * TABLE.n, rel=0.01)
    else:
        assert (stop.outcome, stop.additional, stop.new_categories, stop.cost) == ("out_of_reach", None, None, None)
        assert "still pay at 100 times the effort so far" in stop.message
    assert ("stop after" in stop.message) == is_given


def test_equal_rates_are_planned_as_the_coupon_collector_would():
    table = FrequencyTable.from_counts(draw(np.ones(50_000), 50_000, np.random.default_rng(0)))
    sizes = planner_of(table)(target_coverage=0.9).target_coverage.additional
    needed = 50_000 * np.log((1 - table.k / 50_000) / 0.1)
    assert sizes.estimate == pytest.approx(needed, rel=0.04)
    assert holds(sizes, needed)


def test_what_is_already_reached_needs_nothing(ask):
    answers = ask(target_coverage=0.1, target_new=0, cost_per_item=5, value_per_discovery=1)
    for answer in (answers.target_coverage, answers.target_new, answers.stop):
        assert answer.additional.model_dump() == {"estimate": 0, "lower": 0, "upper": 0}


@pytest.mark.parametrize(
    ("question", "field", "reason"),
    [
        ({"target_new": 10**12}, "target_new", "out of reach"),
        ({"target_coverage": 1 - 1e-12}, "target_coverage", "out of reach"),
        ({"population": 10}, "population", "smaller than"),
        ({"population": 10**15}, "population", "further than"),
        ({"further": 10**15}, "further", "further than"),
        ({"value_per_discovery": 1}, "stop", "give also"),
        ({"value_per_discovery": 1e12, "cost_per_item": 1}, "stop", "still pay"),
    ],
)
def test_a_question_without_an_answer_gets_the_reason(ask, question, field, reason):
    answer = getattr(ask(**question), field)
    assert answer.additional is None
    assert reason in answer.message


def test_the_wait_for_the_next_discovery():
    table = FrequencyTable.from_counts([900, 60, 30, 5, 2, 1, 1, 1])
    answers = analyze({"frequencies": table.pairs()}, cost_per_item=0.01).samples[0].forecast.plan
    wait = answers.next_discovery
    assert holds(wait.additional, table.n / table.seen(1))
    assert wait.cost.estimate == pytest.approx(wait.additional.estimate / 100)
    assert "adapts" in answers.warning


def test_a_plan_repeats_the_numbers_that_are_shown():
    sample = (result := analyze({"frequencies": TABLE.pairs()}, additional=[1234], at_least=[3])).samples[0]
    answers = answered(result, sample, Questions(further=1234, at_least=[3], target_coverage=0.1))
    assert answers.further.new_categories == sample.forecast.predictions[0].new_categories
    assert answers.further.at_least == sample.forecast.at_least
    assert answers.target_coverage.coverage == sample.headline.coverage == sample.forecast.coverage
    assert sample.coverage == sample.forecast.coverage.estimate


def test_a_target_that_is_met_gives_the_smaller_sample_that_would_have_met_it(ask):
    answer, shares = ask(target_coverage=0.6).target_coverage, ZIPF / ZIPF.sum()
    sizes = np.arange(100, TABLE.n, 50)
    truth = sizes[np.argmax([shares @ (1 - shares) ** size <= 0.4 for size in sizes])]
    assert answer.outcome == "met"
    assert shares @ (1 - shares) ** answer.sufficient.estimate == pytest.approx(0.4, abs=0.02)
    assert holds(answer.sufficient, truth)
    assert "would have been enough" in answer.message


def test_seen_at_least_once_is_the_forecast_and_more_often_is_fewer():
    log = np.random.default_rng(0).integers(0, 20 + np.arange(4000) // 8)
    text = "\n".join(f"c{label}" for label in log).encode()
    forecast = unseen.analyze(Source(text), layout="log", at_least=[1, 2, 5], additional=[0, 4000]).samples[0].forecast
    assert [each.predictions[0].categories.estimate for each in forecast.at_least] == pytest.approx(
        [np.count_nonzero(np.bincount(log) >= times) for times in (1, 2, 5)]
    )
    once, twice, often = (each.predictions[1].categories.estimate for each in forecast.at_least)
    assert once == pytest.approx(forecast.fit.k + forecast.predictions[1].new_categories.estimate, rel=1e-4)
    assert once > twice > often > forecast.at_least[2].observed


def test_a_pool_is_planned_in_samples_or_in_items():
    rng = np.random.default_rng(0)
    plots = {f"p{i}": {f"c{c}": int(n) for c, n in enumerate(draw(ZIPF[:900], 80, rng)) if n} for i in range(12)}
    result = analyze(
        {"samples": plots}, samples_name="quadrats", additional_samples=[6], effort="samples", target_new=40
    )
    pool = result.pooled
    assert (pool.headline.effort, pool.forecast.plan) == ("samples", None)
    assert "more quadrats like these" in pool.more_samples.plan.target_new.message
    wider = answered(result, pool, Questions(further=6, effort="samples")).further
    assert wider.new_categories.estimate == pytest.approx(
        pool.more_samples.predictions[0].new_categories.estimate, 1e-4
    )
    assert "480 more items from the same samples" in answered(result, pool, Questions(further=480)).further.message
    with pytest.raises(OptionError, match="effort"):
        answered(result, result.samples[0], Questions(effort="samples"))


def test_no_plan_gives_a_coverage_that_is_withheld():
    answers = planner_of(FrequencyTable.from_pairs(TABLE.pairs()[1:]), min_count=2)(further=500, target_coverage=0.9)
    assert (answers.further.coverage, answers.target_coverage.outcome) == (None, "withheld")
    assert "%" not in answers.target_coverage.message + answers.next_discovery.message
