"""The result of the `forecast` part. Every interval is at the `level` of the options."""

from typing import Any, Literal

from pydantic import Field

from unseen.analysis.forecast.by_time import ByTime
from unseen.analysis.forecast.filtered import Filtering
from unseen.analysis.forecast.order import Order
from unseen.analysis.forecast.prediction import ForecastPrediction, HoldOut, Method, StoredFit
from unseen.analysis.options import Effort
from unseen.results import Band, Interval, Model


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
        description="Otherwise: the target is already met, or is never met; the effort asked about is beyond the "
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
