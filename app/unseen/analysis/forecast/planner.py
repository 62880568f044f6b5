"""How much more to sample: answers read off a stored forecast, with no new fit."""

import math

import numpy as np

from unseen.analysis.forecast.prediction import StoredFit, count_interval, coverage_interval
from unseen.analysis.forecast.result import Forecast, Plan, PlanAnswer
from unseen.analysis.options import Questions
from unseen.analysis.rounding import about, about_count, chance, percent, singular
from unseen.results import Band, Interval
from unseen.stats.forecast.outlook import HORIZON, Outlook
from unseen.stats.intervals import enclosing
from unseen.stats.table import Floats

# The accuracy benchmark reaches this many times the sample.
TESTED_MULTIPLE = 100
OUT_OF_RANGE = f"{HORIZON:,.0f} times the sample, where the forecast ends"


def plan(forecast: Forecast, questions: Questions) -> Plan:
    planner = _Planner(forecast.fit, questions.cost_per_item, questions.value_per_discovery)
    warning = (
        f"The plan assumes that further {planner.items} are drawn as these were. If sampling adapts to what it finds, "
        "or moves elsewhere, discoveries can come much faster."
    )
    if forecast.order and forecast.order.erratic:
        warning += " This log cannot be forecast closely: go by the ranges."
    return Plan(
        next_discovery=planner.next_discovery(),
        further=None if questions.further is None else planner.further(questions.further),
        target_coverage=None if questions.target_coverage is None else planner.coverage(questions.target_coverage),
        target_new=None if questions.target_new is None else planner.new(questions.target_new),
        population=None if questions.population is None else planner.population(questions.population),
        stop=None if questions.value_per_discovery is None else planner.stop(questions.value_per_discovery),
        warning=warning,
    )


class _Planner:
    def __init__(self, fit: StoredFit, cost: float | None, value: float | None) -> None:
        self.n, self.k, self.items, self.categories = fit.n, fit.k, fit.items, fit.categories
        self.outlook = Outlook(np.array(fit.additional), _rows(fit.new_categories), _rows(fit.discovery_chance))
        self.reach = HORIZON * fit.n
        self.cost, self.value = cost, value

    def next_discovery(self) -> PlanAnswer:
        now, least, most = self.outlook.chance[:, 0]
        if now * self.reach < 1:
            return PlanAnswer(message=f"No further discovery is expected within {OUT_OF_RANGE}.")
        wait = Interval(estimate=1 / now, lower=1 / most, upper=1 / least if least * self.reach >= 1 else None)
        message = (
            f"The next {singular(self.items)} has a {chance(now)} chance of being a discovery, "
            f"so the expected wait for one is {_told(wait)} {self.items}."
        )
        return self._priced(PlanAnswer(message=message, additional=wait))

    def further(self, size: int) -> PlanAnswer:
        if size > self.reach:
            return self._beyond_reach()
        answer, new = self._after(_exactly(size))
        answer.message = f"{size:,} more {self.items} would find {_told(new)} new {self.categories}."
        answer = self._finished(answer, size)
        if self.cost and self.value:
            answer.message += " " + _worth(new, self.value, size * self.cost)
        return answer

    def coverage(self, target: float) -> PlanAnswer:
        goal = f"{100 * target:.10g}%"
        now, best = (percent(1 - missing) for missing in self.outlook.chance[0, [0, -1]])
        return self._until_chance(
            1 - target,
            ahead=f"Coverage of {goal} needs",
            already=f"Coverage is already about {now}.",
            never=f"Coverage of {goal} is out of reach: it is about {best} at {OUT_OF_RANGE}.",
        )

    def new(self, target: int) -> PlanAnswer:
        # The wait for a number of discoveries is at most m exactly when m items bring that many.
        estimate, lower, upper = self.outlook.new
        size = self._sizes((estimate, upper, lower), target, at_least=target)
        goal = f"Finding {target:,} new {self.categories}"
        if size is None:
            most = _told(count_interval(self.outlook.new[:, -1]))
            return PlanAnswer(message=f"{goal} is out of reach: {most} are expected by {OUT_OF_RANGE}.")
        answer, _ = self._after(size)
        answer.message = f"{goal} needs {_told(size)} more {self.items}."
        return self._finished(answer, size.estimate)

    def population(self, total: int) -> PlanAnswer:
        if total < self.n:
            return PlanAnswer(
                message=f"A population of {total:,} is smaller than the {self.n:,} {self.items} sampled. "
                "Give its whole size, with the sample."
            )
        if total - self.n > self.reach:
            return self._beyond_reach()
        answer, new = self._after(_exactly(total - self.n))
        answer.message = (
            f"All {total:,} {self.items} would hold the {self.k:,} {self.categories} seen and {_told(new)} more."
        )
        return self._finished(answer, total - self.n)

    def stop(self, value: float) -> PlanAnswer:
        """Sampling pays while the chance of a discovery, times its value, is above the cost of an item."""
        if self.cost is None:
            return PlanAnswer(message=f"To say where to stop, give also what one {singular(self.items)} costs.")
        return self._until_chance(
            self.cost / value,
            ahead="It pays to stop after",
            already=f"Stop now: further {self.items} cost more than their discoveries are worth.",
            never=f"Further {self.items} still pay for themselves at {OUT_OF_RANGE}.",
        )

    def _until_chance(self, threshold: float, ahead: str, already: str, never: str) -> PlanAnswer:
        """Sampling on until a discovery is this unlikely, with the wording for each outcome."""
        size = self._sizes(tuple(-self.outlook.chance), -threshold)
        if size is None:
            return PlanAnswer(message=never)
        answer, new = self._after(size)
        found = f"which would find about {about_count(new.estimate)} new {self.categories}"
        needed = f"{ahead} {_told(size)} more {self.items}, {found}."
        answer.message = needed if size.estimate else already + self._doubt(size)
        return self._finished(answer, size.estimate)

    def _sizes(self, rising: tuple[Floats, ...], target: float, at_least: int = 0) -> Interval | None:
        """Where the rows for the estimate, the least size and the greatest reach the target."""
        found = (self.outlook.size_where(row, target) for row in rising)
        estimate, lower, upper = (None if size is None else max(math.ceil(size), at_least) for size in found)
        return None if estimate is None else Interval.of(estimate, lower, upper)

    def _after(self, size: Interval) -> tuple[PlanAnswer, Interval]:
        """An answer that lacks only its message, and its new categories."""
        there = self.outlook.at(np.array([size.estimate]))
        band = enclosing(there.new[:, 0], size.estimate)
        new = count_interval(band)
        return PlanAnswer(
            message="",
            additional=size,
            new_categories=new,
            total_categories=count_interval(band + self.k),
            coverage=coverage_interval(there.chance[:, 0]),
        ), new

    def _beyond_reach(self) -> PlanAnswer:
        least = _told(count_interval(self.outlook.new[:, -1]))
        return PlanAnswer(message=f"That is beyond {OUT_OF_RANGE}. By then {least} new {self.categories} are expected.")

    def _doubt(self, size: Interval) -> str:
        if size.upper == 0:
            return ""
        needed = f"up to {about_count(size.upper)} more" if size.upper else "many more"
        return f" Within the forecast's range of doubt, {needed} {self.items} could still be called for."

    def _finished(self, answer: PlanAnswer, size: float) -> PlanAnswer:
        if size > TESTED_MULTIPLE * self.n:
            answer.message += f" That is over {TESTED_MULTIPLE} times the sample, so it is only a rough guide."
        return self._priced(answer)

    def _priced(self, answer: PlanAnswer) -> PlanAnswer:
        if self.cost and answer.additional:
            sizes = answer.additional.model_dump()
            answer.cost = Interval(**{name: size and size * self.cost for name, size in sizes.items()})
            if answer.cost.estimate:
                answer.message += f" The cost is about {about(answer.cost.estimate)}."
        return answer


def _rows(band: Band) -> Floats:
    return np.array([band.estimate, band.lower, band.upper])


def _exactly(size: int) -> Interval:
    return Interval.of(size, size, size)


def _told(interval: Interval) -> str:
    """'about 120 (80 to 190)'."""
    lower = about_count(interval.lower or 0)
    limits = f"{lower} or more" if interval.upper is None else f"{lower} to {about_count(interval.upper)}"
    return f"about {about_count(interval.estimate)}" + ("" if limits == f"{lower} to {lower}" else f" ({limits})")


def _worth(new: Interval, value: float, cost: float) -> str:
    worth = f"The discoveries are worth about {about(new.estimate * value)}"
    if (new.lower or 0) * value >= cost:
        return f"{worth}, so the effort pays."
    if (new.upper or 0) * value < cost:
        return f"{worth}, so the effort does not pay."
    return f"{worth}, so the effort probably {'pays' if new.estimate * value >= cost else 'does not pay'}."
