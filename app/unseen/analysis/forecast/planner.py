"""How much more to sample: answers read off a stored forecast."""

import math
from bisect import bisect_left
from collections.abc import Iterable

import numpy as np

from unseen.analysis.forecast.result import Forecast, Plan, PlanAnswer, StoredFit, count_interval
from unseen.analysis.forecast.run import TESTED_MULTIPLE, seen_at_least
from unseen.analysis.options import Effort, OptionError, Questions
from unseen.analysis.results import SampleResult
from unseen.analysis.units import understood
from unseen.errors import InputError
from unseen.results import Interval
from unseen.stats.forecast.projection import HORIZON, Projection
from unseen.stats.rarefaction import missing_mass
from unseen.stats.table import Floats

NO_SUCH_EFFORT: dict[Effort, str] = {
    "items": "These are presences, so effort is counted in sampling units.",
    "samples": "Further samples can be planned for a pool of samples, or for presences in sampling units.",
    "days": "Days can be planned only for records with dates.",
}


def fits(sample: SampleResult) -> dict[Effort, StoredFit]:
    """What a plan for this sample can count its effort in, the default first."""
    found: dict[Effort, StoredFit] = {each.effort: each.fit for each in (sample.forecast, sample.more_samples) if each}
    if sample.forecast and sample.forecast.by_time:
        found["days"] = sample.forecast.by_time.fit
    return found


def plurals(sample: SampleResult) -> dict[Effort, str]:
    return {effort: fit.items for effort, fit in fits(sample).items()}


def plan(sample: SampleResult, questions: Questions, level: float) -> Plan:
    """The numbers, which the report puts into words."""
    if (usual := sample.forecast or sample.forecast_in(questions.effort or "samples")) is None:
        filtered = "Rare categories may have been removed: say with `min_count`, or use the table from before."
        why = filtered if sample.withheld else "Its notes say why, unless that part was left out."
        raise InputError(f"This sample has no forecast to plan from. {why}")
    questions = understood(questions, plurals(sample), usual.fit.categories)
    effort = questions.effort or usual.effort
    if effort not in fits(sample):
        raise OptionError({"effort": NO_SUCH_EFFORT[effort]})
    planner = Planner(sample, effort, sample.forecast_in(effort) or usual, questions, level)
    further = questions.further
    if further is None and questions.at_least and not (questions.target_new or questions.target_coverage):
        further = planner.fit.n
    return Plan(
        effort=effort,
        cost_per_item=questions.cost_per_item,
        value_per_discovery=questions.value_per_discovery,
        next_discovery=planner.next_discovery(),
        further=None if further is None else planner.further(further, further),
        target_coverage=None if questions.target_coverage is None else planner.coverage(questions.target_coverage),
        target_new=None if questions.target_new is None else planner.new(questions.target_new),
        population=None if questions.population is None else planner.population(questions.population),
        stop=None if questions.value_per_discovery is None else planner.stop(questions.value_per_discovery),
    )


class Planner:
    def __init__(self, sample: SampleResult, effort: Effort, forecast: Forecast, questions: Questions, level: float):
        self.effort, self.forecast, self.questions, self.level = effort, forecast, questions, level
        self.fit, self.table = fits(sample)[effort], sample.table_behind(forecast)
        self.projection, self.reach = self.fit.projection(), HORIZON * self.fit.n
        self.most_new = count_interval(self.projection.new[:, -1])
        # The chances of a discovery that one more of the effort brings.
        self.presences = self.table.n / self.fit.n if effort == "samples" else 1

    def next_discovery(self) -> PlanAnswer:
        if self.forecast.coverage is None:
            return PlanAnswer(outcome="withheld")
        now, least, most = self.presences * self.projection.chance[:, 0]
        if now * self.reach < 1:
            return PlanAnswer(outcome="out_of_reach")
        wait = Interval.of(1 / now, 1 / most, 1 / least if least * self.reach >= 1 else None)
        return PlanAnswer(additional=wait, cost=_times(wait, self.questions.cost_per_item))

    def further(self, size: int, asked: int) -> PlanAnswer:
        if size > self.reach:
            return PlanAnswer(outcome="beyond", asked=asked, at_horizon=self.most_new)
        return self._after(Interval.of(size, size, size), asked)

    def population(self, total: int) -> PlanAnswer:
        if total < self.fit.n:
            return PlanAnswer(outcome="too_small", asked=total)
        return self.further(total - self.fit.n, total)

    def coverage(self, target: float) -> PlanAnswer:
        if self.forecast.coverage is None:
            return PlanAnswer(outcome="withheld", asked=target)
        # The fit in days holds new categories a day, so coverage is always read from the forecast's own fit.
        own = self.forecast.fit.projection().sizes_where(_rarity, target - 1)
        paces = self.forecast.paces(self.effort)[[0, 2, 1]]
        sizes = (size and size / pace for size, pace in zip(own, paces, strict=True))
        answer = self._until(_whole(sizes, self.reach), target)
        if answer.outcome == "met" and self.effort != "days":
            answer.sufficient = self._sufficient(1 - target)
        elif answer.outcome == "out_of_reach":
            answer.at_horizon = self.forecast.coverage_after(self.reach, self.effort)
        return answer

    def new(self, target: int) -> PlanAnswer:
        # The wait for a number of discoveries is at most m exactly when m items bring that many.
        sizes = self.projection.sizes_where(lambda at: at.new[[0, 2, 1]], target)
        if (size := _whole(sizes, least=target if self.effort == "items" else 0)) is None:
            return PlanAnswer(outcome="out_of_reach", asked=target, at_horizon=self.most_new)
        return self._after(size, target)

    def stop(self, value: float) -> PlanAnswer:
        """Sampling pays while the rate of discovery, times the value of one, is above the cost."""
        if (cost := self.questions.cost_per_item) is None:
            return PlanAnswer(outcome="needs_cost", asked=value)
        size = _whole(self.projection.sizes_where(_rarity_for_good, -cost / value / self.presences))
        # This answer is advice, so it goes no further than the forecast has been tested.
        return self._until(size if size and size.estimate <= TESTED_MULTIPLE[self.effort] * self.fit.n else None, value)

    def _until(self, size: Interval | None, asked: float) -> PlanAnswer:
        if size is None:
            return PlanAnswer(outcome="out_of_reach", asked=asked)
        answer = self._after(size, asked)
        answer.outcome = "answered" if size.estimate else "met"
        return answer

    def _sufficient(self, threshold: float) -> Interval:
        """By rarefaction, moved so that it ends at the forecast's coverage and at its limits."""
        n = self.fit.n

        def missing(size: int) -> float:
            return float(missing_mass(self.table, n, np.array([float(size)]))[0])

        def least_size(now: float) -> int | None:
            allowed = threshold - now + missing(n - 1)
            return None if now > threshold else 1 + bisect_left(range(1, n), True, key=lambda m: missing(m) <= allowed)

        estimate, lower, upper = map(least_size, self.projection.chance[:, 0].tolist())
        return Interval.of(estimate or n, lower, upper)

    def _after(self, size: Interval, asked: float) -> PlanAnswer:
        new, times = self.fit.new_after(size.estimate), self.questions.at_least
        return PlanAnswer(
            asked=asked,
            additional=size,
            new_categories=new,
            total_categories=Interval(**{end: value + self.fit.k for end, value in new}),
            coverage=self.forecast.coverage_after(size.estimate, self.effort),
            at_least=seen_at_least(self.forecast, self.table, times, [size.estimate], self.level, self.effort),
            cost=_times(size, self.questions.cost_per_item),
            worth=_times(new, self.questions.value_per_discovery),
        )


def _whole(sizes: Iterable[float | None], reach: float = math.inf, least: int = 0) -> Interval | None:
    """From the estimate, the least size and the greatest. Each is None where it is out of reach."""
    estimate, lower, upper = (None if size is None or size > reach else max(math.ceil(size), least) for size in sizes)
    return None if estimate is None else Interval.of(estimate, lower, upper)


def _rarity(projection: Projection) -> Floats:
    """It first reaches a target where the chance of a discovery first falls to it."""
    return np.maximum.accumulate(-projection.chance, axis=1)


def _rarity_for_good(projection: Projection) -> Floats:
    """A lull that will pass is no reason to stop."""
    return np.minimum.accumulate(-projection.chance[:, ::-1], axis=1)[:, ::-1]


def _times(interval: Interval, price: float | None) -> Interval | None:
    return None if price is None else Interval(**{end: value and value * price for end, value in interval})
