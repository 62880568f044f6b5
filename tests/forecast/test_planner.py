import numpy as np
import pytest

from tests.forecast.samples import draw, forecast_of, holds, zipf_table
from unseen.analysis.forecast.planner import plan
from unseen.analysis.forecast.result import Forecast
from unseen.analysis.options import Questions
from unseen.stats.table import FrequencyTable

TABLE = zipf_table()


@pytest.fixture(scope="module")
def ask():
    stored = Forecast.model_validate_json(forecast_of(TABLE)[0].model_dump_json())
    return lambda **questions: plan(stored, Questions(**questions))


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


def test_equal_rates_are_planned_as_the_coupon_collector_would():
    table = FrequencyTable.from_counts(draw(np.ones(50_000), 50_000, np.random.default_rng(0)))
    sizes = forecast_of(table, target_coverage=0.9)[0].plan.target_coverage.additional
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
        ({"population": 10**15}, "population", "beyond"),
        ({"further": 10**15}, "further", "beyond"),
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
    answers = forecast_of(table, cost_per_item=0.01)[0].plan
    wait = answers.next_discovery
    assert holds(wait.additional, table.n / table.seen(1))
    assert wait.cost.estimate == pytest.approx(wait.additional.estimate / 100)
    assert "adapts" in answers.warning
