"""More sampling units, and more samples, as the result gives them."""

import numpy as np
import pytest

import unseen
from tests.forecast.samples import holds
from unseen.readers.inputs import Source

CHANCES = 0.6 / np.arange(1, 1500) ** 0.9


def survey(units, seed=0):
    """Clumped: a category that is in a plot at all has several individuals there."""
    rng = np.random.default_rng(seed)
    return (rng.random((units, CHANCES.size)) < CHANCES) * rng.geometric(0.25, (units, CHANCES.size))


def plots(counts):
    return {f"p{row}": {f"c{c}": int(n) for c, n in enumerate(cells) if n} for row, cells in enumerate(counts)}


def test_incidence_gets_the_whole_forecast_in_units():
    result = unseen.analyze(plots(survey(40)), incidence=True, samples_name="quadrats", additional=[12], target_new=20)
    (sample,) = result.samples
    forecast = sample.forecast
    assert (forecast.effort, forecast.fit.n, forecast.predictions[0].additional) == ("samples", 40, 12)
    assert (forecast.check.kept, forecast.check.hidden, forecast.far_check.kept) == (20, 20, 8)
    assert [each.method for each in forecast.check.methods] == ["forecast", "chao"]
    assert sample.coverage == forecast.coverage.estimate
    assert "12 more quadrats like these would add about" in " ".join(result.answers)
    assert "more quadrats" in forecast.plan.target_new.message


def test_a_pool_forecasts_further_samples_as_its_presences_do():
    table = plots(survey(30) > 0)
    pooled = unseen.analyze(table, parts=["forecast"], incidence=False, additional_samples=[15]).pooled
    presences = unseen.analyze(table, parts=["forecast"], incidence=True, additional=[15]).samples[0]
    assert pooled.more_samples.predictions == presences.forecast.predictions


def test_further_plots_are_held_where_deeper_sampling_is_not():
    held = []
    for seed in range(30):
        counts = survey(42, seed)
        truth = np.count_nonzero(counts[21:].any(axis=0) & ~counts[:21].any(axis=0))
        pooled = unseen.analyze(plots(counts[:21]), parts=["forecast"], min_count=1).pooled
        held.append([holds(pooled.more_samples.doubling, truth), holds(pooled.forecast.doubling, truth)])
    more_samples, deeper = np.mean(held, axis=0)
    assert more_samples >= 0.9
    assert deeper < 0.5


@pytest.mark.parametrize(("units", "effort"), [(4, "items"), (5, "samples")])
def test_five_samples_lead_with_more_samples(units, effort):
    result = unseen.analyze(plots(survey(units)), parts=["forecast"])
    text = " ".join(result.answers)
    assert result.pooled.headline.effort == effort
    assert (0 <= text.find("more samples like these") < text.find("drawn from the same samples")) == (units == 5)


def orders(stray=None, stores=("",)):
    rng = np.random.default_rng(0)
    days = [str(day) for day in np.datetime64("2024-01-01") + np.sort(rng.integers(0, 120, 3000))]
    days[5] = stray or days[5]
    skus = rng.choice(CHANCES.size, 3000, p=CHANCES / CHANCES.sum())
    rows = [f"{day},k{sku},{stores[i % len(stores)]}" for i, (day, sku) in enumerate(zip(days, skus, strict=True))]
    text = "\n".join(row.rstrip(",") for row in ["date,sku," + "store" * (len(stores) > 1), *rows])
    return unseen.analyze(Source(text.encode()), parts=["forecast"], additional_days=[30])


@pytest.mark.parametrize("stray", ["1970-01-01", "2042-01-01"])
def test_a_stray_date_does_not_set_the_pace(stray):
    clean, (sample,) = orders().samples[0].forecast.by_time, orders(stray).samples
    dated = sample.forecast.by_time
    assert dated.last == clean.last
    assert dated.predictions[0].new_categories.estimate == pytest.approx(
        clean.predictions[0].new_categories.estimate, 0.03
    )
    assert "stray_dates" in [note.code for note in sample.notes]


def test_days_asked_of_a_few_stores_are_answered():
    assert any("30 days after" in answer for answer in orders(stores=("N", "S", "E")).answers)
