"""How much more to sample: answers read off a stored forecast."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence

import numpy as np

from unseen.analysis.forecast.result import (
    AtLeast,
    AtLeastPrediction,
    Forecast,
    Plan,
    PlanAnswer,
    StoredFit,
    count_interval,
    coverage_interval,
)
from unseen.analysis.options import Effort, OptionError, Questions
from unseen.analysis.results import SampleResult
from unseen.analysis.units import understood
from unseen.errors import InputError
from unseen.results import Interval
from unseen.stats.forecast.posterior import posterior, unit_posterior
from unseen.stats.forecast.projection import HORIZON, Projection
from unseen.stats.intervals import enclosing
from unseen.stats.rarefaction import missing_mass
from unseen.stats.table import Floats, FrequencyTable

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


def coverage_after(forecast: Forecast, size: float, effort: Effort) -> Interval | None:
    """The lower limit is read at the slowest pace, and the upper at the fastest."""
    if forecast.coverage is None:
        return None
    usual, slow, fast = forecast.fit.projection().at(size * _paces(forecast, effort)).chance.T
    return coverage_interval(np.array([usual[0], fast[1], slow[2]]))


def at_least_after(
    forecast: Forecast, table: FrequencyTable, times: Sequence[int], size: float, effort: Effort, level: float
) -> list[AtLeast]:
    """With the limits read as in `coverage_after`."""
    usual, slow, fast = map(round, np.minimum(size * _paces(forecast, effort), forecast.fit.additional[-1]).tolist())
    found = seen_at_least(forecast, table, times, list(dict.fromkeys([usual, slow, fast])), level)
    for each in found:
        at = {ahead.additional: ahead.categories for ahead in each.predictions}
        seen = Interval.of(at[usual].estimate, at[slow].lower, at[fast].upper)
        each.predictions = [AtLeastPrediction(additional=round(size), categories=seen)]
    return found


def _paces(forecast: Forecast, effort: Effort) -> Floats:
    """What one more of the effort comes to in the forecast's own sizes: usually, at the least and at the most."""
    if effort != "days" or (dated := forecast.by_time) is None:
        return np.ones(3)
    usual = dated.items_per_day
    return np.array([usual, dated.slowest_pace or usual, dated.fastest_pace or usual])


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
        paces = _paces(self.forecast, self.effort)[[0, 2, 1]]
        sizes = (
            None if size is None or size / pace > self.reach else size / pace
            for size, pace in zip(own, paces, strict=True)
        )
        answer = self._until(_whole(sizes), target)
        if answer.outcome == "met" and self.effort != "days":
            answer.sufficient = self._sufficient(1 - target)
        elif answer.outcome == "out_of_reach":
            answer.at_horizon = coverage_after(self.forecast, self.reach, self.effort)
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
        return self._until(_whole(self.projection.sizes_where(_rarity_for_good, -cost / value / self.presences)), value)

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
            coverage=coverage_after(self.forecast, size.estimate, self.effort),
            at_least=at_least_after(self.forecast, self.table, times, size.estimate, self.effort, self.level),
            cost=_times(size, self.questions.cost_per_item),
            worth=_times(new, self.questions.value_per_discovery),
        )


def _whole(sizes: Iterable[float | None], least: int = 0) -> Interval | None:
    """From the estimate, the least size and the greatest. Each is None where it is out of reach."""
    estimate, lower, upper = (None if size is None else max(math.ceil(size), least) for size in sizes)
    return None if estimate is None else Interval.of(estimate, lower, upper)


def _rarity(projection: Projection) -> Floats:
    """It first reaches a target where the chance of a discovery first falls to it."""
    return np.maximum.accumulate(-projection.chance, axis=1)


def _rarity_for_good(projection: Projection) -> Floats:
    """A lull that will pass is no reason to stop."""
    return np.minimum.accumulate(-projection.chance[:, ::-1], axis=1)[:, ::-1]


def _times(interval: Interval, price: float | None) -> Interval | None:
    return None if price is None else Interval(**{end: value and value * price for end, value in interval})


def seen_at_least(
    forecast: Forecast, table: FrequencyTable, times: Sequence[int], additional: Sequence[int], level: float
) -> list[AtLeast]:
    """From the frequency table and the stored forecast alone, so that the planner gives the same numbers later.

    The table knows nothing of a log's drift or of uneven units. What those add to the new categories is carried over,
    for the share of categories that get to be seen r times. At r = 1 this is the forecast itself.
    """
    if not times:
        return []
    sizes, in_units = np.array(additional, dtype=float), forecast.effort == "samples"
    fitted = unit_posterior(table, forecast.fit.n, None) if in_units else posterior(table, forecast.filtering.min_count)
    new = forecast.fit.projection().at(sizes).new
    # Wasted items count as effort, but are not in the table.
    sizes *= 1 if in_units else table.n / forecast.fit.n
    recorded = forecast.filtering.min_count
    ever = fitted.at_least(1, sizes, level) if recorded == 1 else table.k + new
    found = []
    for least in times:
        observed = table.k - int(table.fewer_than(least))
        # With low counts unrecorded, what is seen fewer times cannot be told from what is seen at all.
        band = table.k + new if least < recorded else fitted.at_least(least, sizes, level)
        drift = (table.k + new - ever) * band[0] / ever[0]
        gained = enclosing(band - observed + drift, table.k + new[2] - observed)
        predictions = [
            AtLeastPrediction(additional=size, categories=count_interval(observed + column))
            for size, column in zip(additional, gained.T, strict=True)
        ]
        found.append(AtLeast(times=least, observed=observed, predictions=predictions))
    return found
