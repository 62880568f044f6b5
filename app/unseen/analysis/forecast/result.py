"""The result of the `forecast` part. Every interval is at the `level` of the options."""

from pydantic import Field

from unseen.analysis.forecast.cautions import Filtering
from unseen.analysis.forecast.order import Order
from unseen.analysis.forecast.prediction import ForecastPrediction, HoldOut, Method, StoredFit
from unseen.results import Band, Interval, Model


class ForecastCurve(Model):
    additional: list[float] = Field(description="Further items, from 0 to 1,000 times the sample.")
    new_categories: Band
    others: dict[Method, list[float | None]] = Field(
        default={}, description="The other methods at the same sizes; null where a method is inadmissible."
    )


class PlanAnswer(Model):
    """One question's answer. A limit is null where it lies beyond the forecast's range."""

    message: str = Field(description="The answer as a sentence or two, or the reason why there is none.")
    additional: Interval | None = Field(default=None, description="Further items; null if out of reach.")
    new_categories: Interval | None = Field(default=None, description="What the estimated further items would add.")
    total_categories: Interval | None = Field(default=None, description="The same, with those already seen.")
    coverage: Interval | None = Field(default=None, description="Coverage after the estimated further items.")
    cost: Interval | None = Field(default=None, description="Of the further items, given a cost per item.")


class Plan(Model):
    """Answers to the planner's questions; null for a question that was not asked."""

    next_discovery: PlanAnswer = Field(description="The expected wait, at today's chance of a new category.")
    further: PlanAnswer | None = None
    target_coverage: PlanAnswer | None = None
    target_new: PlanAnswer | None = None
    population: PlanAnswer | None = None
    stop: PlanAnswer | None = Field(default=None, description="Where a further item costs more than it brings.")
    warning: str = Field(description="What the plan assumes about how items are drawn.")


class Forecast(Model):
    predictions: list[ForecastPrediction]
    coverage: Interval = Field(description="The chance that the next item is of a category already seen.")
    curve: ForecastCurve
    check: HoldOut | None = Field(
        default=None, description="Half hidden. Null for tiny or filtered samples, and past 20 samples."
    )
    far_check: HoldOut | None = Field(default=None, description="Four fifths hidden, which sets the methods apart.")
    order: Order | None = Field(default=None, description="Only for a log.")
    filtering: Filtering
    fit: StoredFit
    plan: Plan | None = Field(default=None, description="The planner's answers to the questions in the options.")

    @property
    def uses_order(self) -> bool:
        return self.order is not None and self.order.used
