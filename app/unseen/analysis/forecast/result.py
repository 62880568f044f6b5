"""The results of the `forecast` part and the planner. Every interval is at the `level` of the options."""

from datetime import datetime
from typing import Any, Literal

import numpy as np
from pydantic import Field

from unseen.analysis.context import Verdict
from unseen.analysis.options import Effort
from unseen.results import Band, Interval, Model
from unseen.stats.forecast.projection import Projection
from unseen.stats.intervals import whole_limits
from unseen.stats.table import Floats

Method = Literal["forecast", "random_tree", "pitman_yor", "chao", "good_toulmin", "smoothed_good_toulmin"]


class ForecastPrediction(Model):
    additional: int = Field(description="Further items, or further sampling units.")
    new_categories: Interval = Field(description="Categories they would add. The interval is for the realised number.")
    coverage: Interval | None = Field(description="Coverage after them. Null where the sample's is withheld.")


class CheckedMethod(Model):
    method: Method
    forecast: float | None = Field(description="New categories forecast; null where the method is inadmissible.")
    error: float | None = Field(description="(forecast - truth) / truth; null also where the truth is 0.")


class HoldOut(Model):
    """Part of the sample was hidden, and its new categories were forecast from the rest."""

    split: Literal["random", "time"] = Field(description="Items hidden at random, or the end of a log.")
    kept: int = Field(description="Items, or units, that the methods were shown.")
    hidden: int = Field(description="Items, or units, hidden.")
    truth: int = Field(description="Categories found only in the hidden items.")
    interval: Interval = Field(description="Our forecast of that number.")
    held: bool = Field(description="Whether our interval held the truth.")
    methods: list[CheckedMethod] = Field(description="Every method, ours first.")


class StoredFit(Model):
    """The forecast on a logarithmic grid of further sizes. Its number for any size is read off this."""

    n: int = Field(description="The effort so far: items, sampling units or days.")
    k: int = Field(description="Categories in the sample.")
    items: str = Field(description="The plural for what the effort is counted in.")
    categories: str = Field(description="The plural for categories.")
    additional: list[float]
    new_categories: Band
    discovery_chance: Band = Field(description="The chance that the next item, or presence, is of a new category.")
    frequencies: list[tuple[int, int]] | None = Field(
        default=None, description="Where the effort is in units: [units, categories found in that many] rows."
    )
    level: float = Field(default=0.95, description="The level of the limits.")
    one_at_most: bool = Field(default=False, description="One more of the effort brings one new category at most.")

    def new_after(self, additional: float) -> Interval:
        """New categories in any further effort within the forecast's reach."""
        return count_interval(self.projection().at(np.array([additional], dtype=float)).new[:, 0])

    def projection(self) -> Projection:
        new, chance = self.new_categories.rows(), self.discovery_chance.rows()
        return Projection(np.array(self.additional), new, chance, not self.one_at_most, self.level)


class DiscoveryCurve(Model):
    items: list[int] = Field(description="Positions in the log.")
    real: list[int] = Field(description="Categories seen by then.")
    shuffled: list[float] = Field(description="Categories expected by then, were the log shuffled.")


class Order(Model):
    """What the order of a log says."""

    verdict: Literal["grouped", "too_short", "as_shuffled", "matters"] = Field(
        description="Sorted or grouped by label; too short to test; like a shuffled log; or unlike one."
    )
    message: str = Field(default="", description="The verdict as a sentence.")
    used: bool = Field(default=False, description="Whether the order has a clear effect on the forecast.")
    p_value: float | None = Field(default=None, description="Of the test that new categories come as if shuffled.")
    late_discoveries: int | None = Field(default=None, description="Categories first seen in the second half.")
    late_expected: float | None = Field(default=None, description="The same, expected in a shuffled log.")
    curve: DiscoveryCurve | None = None
    check: HoldOut | None = Field(default=None, description="The end of the log, forecast from its start.")
    ignoring_order: list[ForecastPrediction] = Field(
        default=[], description="The forecast from the counts alone, as for random draws."
    )
    erratic: bool = Field(default=False, description="New categories came in bursts, so the range matters more.")


class TimePrediction(Model):
    days: float = Field(description="Days after the last record.")
    additional: float = Field(description="The items expected in them, at the recent pace.")
    new_categories: Interval = Field(description="Categories they would add. The interval allows for a change of pace.")


class Period(Model):
    after: datetime
    until: datetime
    new_categories: Interval = Field(description="Those that came in a past period, with no limits; or the forecast.")


class PastPeriod(Model):
    """A period of the user's own records, forecast from those before it."""

    after: datetime = Field(description="The forecast was shown the records up to this moment.")
    until: datetime
    items: int = Field(description="Items that came in the period.")
    truth: int = Field(description="New categories that came in it.")
    interval: Interval = Field(description="Our forecast of that number.")
    held: bool | None = Field(description="Whether our interval held the truth. Null if it did for want of any item.")


class ByTime(Model):
    last: datetime = Field(description="The moment of the last record, from which days are counted.")
    items_per_day: float = Field(description="The recent pace, which is taken to go on.")
    slowest_pace: float | None = Field(default=None, description="The lower limit of the pace to come, in items a day.")
    fastest_pace: float | None = Field(default=None, description="Its upper limit.")
    predictions: list[TimePrediction]
    past: list[PastPeriod] = Field(default=[], description="Periods as long as the first prediction's, oldest first.")
    recent: list[Period] = Field(default=[], description="More such periods, with what each brought.")
    coming: list[Period] = Field(default=[], description="The next such periods, each by itself.")
    fit: StoredFit = Field(description="For the planner. Its sizes are days, and its chance is new categories a day.")


class Filtering(Model):
    """Whether low counts were recorded."""

    verdict: Verdict = Field(
        description="Of the whole table. `unfiltered` has singletons enough. The others lack them: by a filter, "
        "though nothing was removed, or with the question still open."
    )
    min_count: int = Field(description="Lower counts were treated as not recorded. 1 means that all were trusted.")
    given: bool = Field(description="Whether `min_count` came from the options.")
    weight: float | None = Field(
        default=None, description="Where `min_count` is above 1: how far the estimate allows for that, from 0 to 1."
    )
    unrecorded: Interval | None = Field(
        default=None,
        description="Categories drawn fewer than `min_count` times. They are not counted among the new ones.",
    )
    trusting_all: list[ForecastPrediction] = Field(
        default=[], description="Where singletons are there but distrusted: the forecast that trusts them."
    )


class ForecastCurve(Model):
    additional: list[float] = Field(
        description="Further effort, to 1,000 times the sample. Past 20 samples, only the predicted sizes."
    )
    new_categories: Band
    others: dict[Method, list[float | None]] = Field(
        default={}, description="The other methods at the same sizes; null where a method is inadmissible."
    )


class AtLeastPrediction(Model):
    additional: int = Field(description="Further items, or further sampling units.")
    categories: Interval = Field(description="Categories seen that often by then, with those that already are.")


class AtLeast(Model):
    times: int = Field(description="Items of a category, or units that it is found in.")
    observed: int = Field(description="Categories seen at least that often so far.")
    predictions: list[AtLeastPrediction]


Outcome = Literal["answered", "met", "out_of_reach", "beyond", "too_small", "needs_cost", "withheld"]


class _Sparse(Model):
    """Most fields are empty, and are left out where a notebook shows it."""

    def __repr_args__(self) -> list[tuple[str | None, Any]]:
        return [(name, value) for name, value in super().__repr_args__() if value not in (None, [], "")]


class PlanAnswer(_Sparse):
    """One question's answer. A limit is null where it lies beyond the forecast's range."""

    message: str = Field(default="", description="The answer as a sentence or two, or the reason why there is none.")
    outcome: Outcome = Field(
        default="answered",
        description="Otherwise: the target is already met, or is out of reach; the effort asked about is beyond the "
        "forecast's range; the population is smaller than the sample; a cost is needed; or coverage is withheld.",
    )
    asked: float | None = Field(default=None, description="The number in the question.")
    additional: Interval | None = Field(default=None, description="Further effort; null if out of reach.")
    new_categories: Interval | None = Field(default=None, description="What the estimated further effort would add.")
    total_categories: Interval | None = Field(default=None, description="The same, with those already seen.")
    coverage: Interval | None = Field(default=None, description="Coverage after the estimated further effort.")
    at_least: list[AtLeast] = Field(default=[], description="Categories seen so many times after that effort.")
    sufficient: Interval | None = Field(default=None, description="A smaller sample that would have met the target.")
    at_horizon: Interval | None = Field(default=None, description="Out of reach: what the forecast's end does reach.")
    cost: Interval | None = Field(default=None, description="Of the further effort, given the cost of one more.")
    worth: Interval | None = Field(default=None, description="Of the new categories, given the value of one.")


class Plan(_Sparse):
    """Answers to the planner's questions; null for a question that was not asked."""

    effort: Effort = Field(default="items", description="What further effort is counted in.")
    cost_per_item: float | None = Field(default=None, description="What one more of that was taken to cost.")
    value_per_discovery: float | None = Field(default=None, description="What a discovery was taken to be worth.")
    next_discovery: PlanAnswer = Field(description="The expected wait, at today's rate of discovery.")
    further: PlanAnswer | None = None
    target_coverage: PlanAnswer | None = None
    target_new: PlanAnswer | None = None
    population: PlanAnswer | None = None
    stop: PlanAnswer | None = Field(default=None, description="Where further effort costs more than it brings.")
    warning: str = Field(default="", description="What the plan assumes about the further effort.")

    def by_question(self) -> dict[str, PlanAnswer]:
        return {question: answer for question, answer in self if isinstance(answer, PlanAnswer)}


class Forecast(Model):
    """Its sizes are items; or sampling units, for incidence data and for a pool's further samples."""

    effort: Literal["items", "samples"] = Field(default="items", description="What its sizes count.")
    predictions: list[ForecastPrediction]
    coverage: Interval | None = Field(
        description="The chance that the next item, or a presence in the next unit, is of a category already seen. "
        "Null where low counts look unrecorded."
    )
    at_least: list[AtLeast] = Field(default=[], description="For each number of times in the option `at_least`.")
    curve: ForecastCurve = Field(repr=False)
    check: HoldOut | None = Field(
        default=None, description="Half hidden. Null for tiny or filtered samples, and past 20 samples."
    )
    far_check: HoldOut | None = Field(default=None, description="Four fifths hidden, which sets the methods apart.")
    order: Order | None = Field(default=None, description="Only for a log.")
    by_time: ByTime | None = Field(default=None, description="Only for dated records.")
    filtering: Filtering
    fit: StoredFit = Field(repr=False)
    plan: Plan | None = Field(default=None, description="The planner's answers to the questions in the options.")

    @property
    def uses_order(self) -> bool:
        return self.order is not None and self.order.used

    @property
    def doubling(self) -> Interval:
        """New categories in as much effort again."""
        at = self.curve.additional.index(self.fit.n)
        return Interval(**{end: values[at] for end, values in self.curve.new_categories})

    def paces(self, effort: Effort) -> Floats:
        """What one more of the effort comes to in the forecast's own sizes: usually, at the least and at the most."""
        if effort != "days" or (dated := self.by_time) is None:
            return np.ones(3)
        usual = dated.items_per_day
        return np.array([usual, dated.slowest_pace or usual, dated.fastest_pace or usual])

    def coverage_after(self, size: float, effort: Effort) -> Interval | None:
        """The lower limit is read at the slowest pace, and the upper at the fastest."""
        usual, slow, fast = self.fit.projection().at(size * self.paces(effort)).chance.T
        return self.coverage and coverage_interval(usual[0], fast[1], slow[2])


class Allocation(Model):
    name: str
    additional: int = Field(description="The sample's part of the budget.")
    new_categories: Interval = Field(description="What that would find, as the planner gives it.")


class Budget(Model):
    """A discovery is new to its own sample, so a category that two samples gain counts twice."""

    additional: int = Field(description="Shared out: the budget, or as much of it as the forecasts reach.")
    samples: list[Allocation] = Field(description="Each sample that has a forecast.")
    new_categories: Interval = Field(description="In all. The limits are sums, as if every forecast erred one way.")
    if_equal: Interval = Field(description="The same, if every sample got an equal part.")


def count_interval(band: Floats) -> Interval:
    return Interval.of(*whole_limits(band).tolist())


def coverage_interval(chance: float, least: float, most: float) -> Interval:
    """From the chance that the next item is new, and its limits."""
    return Interval.of(1 - chance, 1 - most, 1 - least)
