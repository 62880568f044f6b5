"""The result of the `forecast` part. Every interval is at the `level` of the options."""

from typing import Literal

from pydantic import Field

from unseen.analysis.context import Band, Interval, Model
from unseen.stats.forecast.cutoff import Verdict

Method = Literal["forecast", "random_tree", "pitman_yor", "chao", "good_toulmin", "smoothed_good_toulmin"]
METHOD_NAMES: dict[Method, str] = {
    "forecast": "Unseen's forecast",
    "random_tree": "Random tree",
    "pitman_yor": "Pitman-Yor",
    "chao": "Chao",
    "good_toulmin": "Good-Toulmin",
    "smoothed_good_toulmin": "Smoothed Good-Toulmin",
}


class ForecastPrediction(Model):
    additional: int = Field(description="Further items.")
    new_categories: Interval = Field(description="Categories they would add. The interval is for the realised number.")
    coverage: Interval = Field(description="The chance that the item after them is of a category already seen.")


class ForecastCurve(Model):
    additional: list[float] = Field(description="Further items, from 0 to 1,000 times the sample.")
    new_categories: Band
    others: dict[Method, list[float | None]] = Field(
        default={}, description="The other methods at the same sizes; null where a method is inadmissible."
    )


class CheckedMethod(Model):
    method: Method
    forecast: float | None = Field(description="New categories forecast; null where the method is inadmissible.")
    error: float | None = Field(description="(forecast - truth) / truth; null also where the truth is 0.")


class HoldOut(Model):
    """Part of the sample was hidden, and its new categories were forecast from the rest."""

    split: Literal["random", "time"] = Field(description="Items hidden at random, or the end of a log.")
    kept: int = Field(description="Items that the methods were shown.")
    hidden: int = Field(description="Items hidden.")
    truth: int = Field(description="Categories found only in the hidden items.")
    interval: Interval = Field(description="Our forecast of that number.")
    held: bool = Field(description="Whether our interval held the truth.")
    methods: list[CheckedMethod] = Field(description="Every method, ours first.")


class DiscoveryCurve(Model):
    items: list[int] = Field(description="Positions in the log.")
    real: list[int] = Field(description="Categories seen by then.")
    shuffled: list[float] = Field(description="Categories expected by then, were the log shuffled.")


class Order(Model):
    """What the order of a log says."""

    verdict: Literal["grouped", "too_short", "as_shuffled", "matters"] = Field(
        description="Sorted or grouped by label; too short to test; like a shuffled log; or unlike one."
    )
    message: str = Field(description="The verdict as a sentence.")
    used: bool = Field(default=False, description="Whether the forecast follows the real discovery curve.")
    p_value: float | None = Field(default=None, description="Of the test that new categories come as if shuffled.")
    late_discoveries: int | None = Field(default=None, description="Categories first seen in the second half.")
    late_expected: float | None = Field(default=None, description="The same, expected in a shuffled log.")
    curve: DiscoveryCurve | None = None
    check: HoldOut | None = Field(default=None, description="The end of the log, forecast from its start.")
    ignoring_order: list[ForecastPrediction] = Field(
        default=[], description="Where order was used: the forecast for a shuffled log."
    )
    erratic: bool = Field(default=False, description="This log cannot be forecast closely.")


class Filtering(Model):
    """Whether low counts were recorded."""

    verdict: Verdict = Field(
        description="From the data alone: low counts are present; were cut off; are absent because every category"
        " is common; or are absent for either reason."
    )
    min_count: int = Field(description="Lower counts were treated as not recorded. 1 means that all were trusted.")
    given: bool = Field(description="Whether `min_count` came from the options.")
    unrecorded: Interval | None = Field(
        default=None,
        description="Categories drawn fewer than `min_count` times. They are not counted among the new ones.",
    )
    trusting_all: list[ForecastPrediction] = Field(
        default=[], description="Where `min_count` is above 1: the forecast with every count taken as it stands."
    )


class StoredFit(Model):
    """All that the planner needs, on a logarithmic grid of further sizes."""

    n: int = Field(description="Items in the sample.")
    k: int = Field(description="Categories in the sample.")
    items: str = Field(description="The plural for items, for the planner's sentences.")
    categories: str = Field(description="The plural for categories.")
    additional: list[float]
    new_categories: Band
    discovery_chance: Band = Field(description="The chance that the next item is of a new category.")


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
