"""A unit is understood or refused, never dropped."""

import pickle

import numpy as np
import pandas as pd
import pytest

import unseen
from unseen.analysis.options import OptionError, Options, parse_options
from unseen.cli import main
from unseen.report.plans import later_questions

COUNTS = [40, 25, 9, 4, 3, 2, 2, 1, 1, 1]


@pytest.fixture(scope="module")
def orders():
    rng = np.random.default_rng(3)
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(900) // 9, "D")
    skus = [f"K{each}" for each in rng.zipf(1.3, 900) % 1500]
    return pd.DataFrame({"date": dates, "store": rng.choice(["S1", "S2", "S3"], 900), "sku": skus})


@pytest.fixture(scope="module")
def shops(orders):
    names = {"samples_name": "stores", "items_name": "sales", "categories_name": "products"}
    return unseen.analyze(orders, parts="forecast", cost_per_item=2, **names)


@pytest.mark.parametrize(
    ("typed", "effort", "size", "repeated"),
    [
        ("4 weeks", "days", 28, "28 more days"),
        ("1 month", "days", 30, "30 more days"),
        ("next year", "days", 365, "365 more days"),
        ("2 more stores", "samples", 2, "2 more stores like these"),
        ("1 store", "samples", 1, "1 more store like these"),
        ("9 items", "items", 9, "9 more sales"),
        ("5k sales", "items", 5000, "5,000 more sales"),
    ],
)
def test_a_unit_chooses_the_effort_and_the_reply_repeats_it(shops, typed, effort, size, repeated):
    plan = shops.plan(further=typed)
    assert plan == shops.plan(further=size, effort=effort)
    assert plan.further.message.startswith(repeated)


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        *(("further", typed) for typed in ("4 weeks", "1 month", "10 plots", "3 lanes", "50 species", "1.5 weeks")),
        *((name, "4 weeks") for name in ("additional", "population", "target_new", "depth", "total", "min_count")),
        *((name, "10 plots") for name in ("additional", "population", "target_new", "depth")),
        *(("cost_per_item", typed) for typed in ("1.000 €", "2.500", "5 a day", "$5 per plot", "3 apples", "5%")),
        ("value_per_discovery", "5 per read"),
    ],
)
def test_a_unit_of_something_else_is_refused_by_name(name, typed):
    with pytest.raises(OptionError) as caught:
        unseen.analyze(COUNTS, parts="forecast", **{name: typed})
    assert list(caught.value.faults) == [name]


@pytest.mark.parametrize(
    ("asked", "fault"),
    [
        ({"further": "4 weeks", "effort": "items"}, "further"),
        ({"further": "4 weeks", "cost_per_item": 2}, "cost_per_item"),
        ({"further": "4 weeks", "cost_per_item": "2 per sale"}, "cost_per_item"),
        ({"cost_per_item": "$2", "value_per_discovery": "9 €"}, "value_per_discovery"),
    ],
)
def test_units_that_disagree_are_refused(shops, asked, fault):
    with pytest.raises(OptionError) as caught:
        shops.plan(**asked)
    assert list(caught.value.faults) == [fault]


@pytest.mark.parametrize(
    ("typed", "repeated"),
    [
        ("50 cents", "0.5 for each sale"),
        ("$70 a week", "10 for each day"),
        ("$3 per 1,000 sales", "0.003 for each sale"),
        ("4/million sales", "0.000004 for each sale"),
    ],
)
def test_a_price_is_for_one_of_the_effort(shops, typed, repeated):
    said = shops.plan(cost_per_item=typed, value_per_discovery="1.000,00").stop.message
    assert f"a cost of {repeated}, and a value of 1,000 for each new product" in said


def test_sampling_units_that_are_periods_are_counted_as_they_are():
    years = {str(year): {"oak": 1, f"rare{year % 3}": 1} for year in range(2001, 2006)}
    result = unseen.analyze(years, incidence=True, samples_name="years", further="3 years", parts="forecast")
    assert result.options.further == 3
    assert result.samples[0].forecast.plan.further.message.startswith("3 more years")


def test_a_unit_reaches_the_worker_and_the_result_holds_plain_numbers(orders):
    options = parse_options({"further": "4 weeks", "cost_per_item": "$70 a week", "additional": "5k records"})
    for sent in (pickle.loads(pickle.dumps(options)), Options.model_validate_json(options.model_dump_json())):
        assert (sent.further.noun, sent.cost_per_item.noun, sent.additional[0].noun) == ("week", "week", "records")
    result = unseen.analyze(orders[["date", "sku"]], parts="forecast", further="4 weeks", cost_per_item="$70 a week")
    stored = result.options.model_dump(mode="json")
    assert (stored["further"], stored["cost_per_item"], stored["effort"]) == (28, 10, "days")
    assert list(result.table("forecast").query("effort == 'days'").additional).count(28) == 1


def test_a_cost_for_each_item_is_not_carried_over_to_days(shops):
    def cost(**typed):
        return later_questions(shops, shops.pooled, typed).cost_per_item

    assert cost(further="500") == cost(further="500", effort="items") == 2
    assert cost(further="4 weeks", effort="items") is cost(further="28", effort="days") is None


def test_the_command_repeats_a_period_in_days(orders, tmp_path, capsys):
    orders[["date", "sku"]].to_csv(path := tmp_path / "orders.csv", index=False)
    assert main(["analyze", str(path), "--parts", "forecast", "--further", "6 weeks"]) == 0
    assert "42 more days would find" in capsys.readouterr().out
