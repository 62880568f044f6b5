"""The planner's answers as sentences, and the questions that it can be asked."""

from collections.abc import Iterator, Mapping

from unseen.analysis.forecast.planner import fits, plan, plurals
from unseen.analysis.forecast.result import Plan, PlanAnswer
from unseen.analysis.forecast.run import TESTED_MULTIPLE
from unseen.analysis.options import Effort, Questions, parse_options
from unseen.analysis.results import Result, SampleResult
from unseen.analysis.units import laid_over
from unseen.figures.terms import Terms, capital
from unseen.results import Interval
from unseen.rounding import about, about_count, about_counted, about_percent, chance, counted, singular
from unseen.stats.forecast.projection import HORIZON

OUT_OF_RANGE = f"{HORIZON:,.0f} times the effort so far, where the forecast ends"
MOST_PLANS = 20
SEE_THE_TABLE = "The tidy table 'plan' has the planner's answers for each sample."
WITHHELD = "Low counts look unrecorded, so these data cannot say how complete the sample is."


def answered(result: Result, sample: SampleResult, questions: Questions) -> Plan:
    """Raises InputError where the sample has no forecast, or a question does not suit it."""
    return worded_plan(plan(sample, questions, result.options.level), sample, Terms.of(result))


def later_questions(result: Result, sample: SampleResult | None, typed: Mapping[str, object]) -> Questions:
    """What an address asks, over the questions of the analysis."""
    nouns = (sample and plurals(sample)) or {"items": result.items}
    asked = Questions(**{name: value for name, value in parse_options(typed) if name in typed})
    return laid_over(result.options, asked, nouns, result.categories)


def stored_plan(sample: SampleResult) -> Plan | None:
    """The answers to the questions that came with the options."""
    return next((each.plan for each in (sample.forecast, sample.more_samples) if each and each.plan), None)


def replies(answers: Plan | None) -> list[str]:
    """The answers to what was asked."""
    if answers is None:
        return []
    asked = answers.further, answers.target_coverage, answers.target_new, answers.population, answers.stop
    return list(dict.fromkeys(answer.message for answer in asked if answer))


def wait(answers: Plan) -> list[str]:
    """The wait for the next discovery, unless a reply has already said why it is not known."""
    return [] if (said := answers.next_discovery.message) in replies(answers) else [said]


def asked_replies(result: Result) -> list[str]:
    """The answers to the options' questions: for the only sample or the pool, or else for each of a few samples."""
    if len(result.samples) == 1 or result.pooled:
        return replies(stored_plan(result.all_samples[-1]))
    each = [f"{sample.name}: {reply}" for sample in result.samples for reply in replies(stored_plan(sample))]
    return [SEE_THE_TABLE] if each and len(result.samples) > MOST_PLANS else each


def efforts(sample: SampleResult) -> dict[Effort, str]:
    """What a plan for this sample can count in, with its plural. The one that the answers lead with comes first."""
    nouns = plurals(sample)
    leading = "days" if "days" in nouns and sample.headline.effort == "items" else sample.headline.effort
    return dict(sorted(nouns.items(), key=lambda entry: entry[0] != leading))


def askable(sample: SampleResult, effort: Effort) -> dict[str, str]:
    """The fields of `Questions` that apply, each with its label in the user's words."""
    fit = fits(sample)[effort]
    labels = {
        "further": f"Further {fit.items}",
        "target_coverage": "Coverage to reach",
        "target_new": f"New {fit.categories} to find",
        "population": f"{capital(fit.items)} in all",
        "cost_per_item": f"Cost per {singular(fit.items)}",
        "value_per_discovery": f"Value per new {singular(fit.categories)}",
        "at_least": f"Found in at least so many {fit.items}" if effort == "samples" else "Seen at least so many times",
    }
    if sample.withheld and effort != "samples":
        del labels["target_coverage"]
    return labels


def worded_plan(answers: Plan, sample: SampleResult, terms: Terms) -> Plan:
    words = PlanWords(answers, sample, terms)
    for name in ("next_discovery", "further", "target_coverage", "target_new", "population", "stop"):
        if answer := getattr(answers, name):
            answer.message = " ".join([getattr(words, name)(answer), *words.consequences(answer, name)])
    answers.warning = words.assumption()
    return answers


class PlanWords:
    def __init__(self, answers: Plan, sample: SampleResult, terms: Terms) -> None:
        self.effort, self.fit, self.terms = answers.effort, fits(sample)[answers.effort], terms
        self._tested = TESTED_MULTIPLE[self.effort]
        self._new = f"new {self.fit.categories}"
        self._cost = f"{about(answers.cost_per_item or 0, 9)} for each {singular(self.fit.items)}"
        self._value = f"{about(answers.value_per_discovery or 0, 9)} for each {singular(self._new)}"
        # Further items would go to the samples of a pool, and not to new ones.
        is_deeper = self.effort == "items" and sample.more_samples
        self._where = " like these" if self.effort == "samples" else " from the same samples" if is_deeper else ""

    def assumption(self) -> str:
        alike = "drawn as these were" if self.effort == "items" else "like those so far"
        return (
            f"The plan assumes that further {self.fit.items} are {alike}. If sampling adapts to what it finds, "
            "or moves elsewhere, discoveries can come much faster."
        )

    def next_discovery(self, answer: PlanAnswer) -> str:
        wait, one = answer.additional, singular(self.fit.items)
        if wait is None:
            return WITHHELD if answer.outcome == "withheld" else f"No discovery is expected within {OUT_OF_RANGE}."
        if self.effort == "items":
            return (
                f"The chance that the next {one} is a discovery is {chance(1 / wait.estimate)}, "
                f"so the expected wait for one is {self._amount(wait, self.fit.items)}."
            )
        if wait.estimate < 1:
            return f"At today's rate, each {one} brings about {about_counted(1 / wait.estimate, self._new)}."
        return f"At today's rate, the expected wait for a discovery is {self._amount(wait, self.fit.items)}."

    def further(self, answer: PlanAnswer) -> str:
        if not (answer.additional and answer.new_categories):
            return self._beyond(answer)
        more = counted(int(answer.additional.estimate), f"more {self.fit.items}")
        return f"{more}{self._where} would find {self._amount(answer.new_categories, self._new)}."

    def population(self, answer: PlanAnswer) -> str:
        total = int(answer.asked or 0)
        if answer.outcome == "too_small":
            return (
                f"A population of {total:,} is smaller than the {counted(self.fit.n, self.fit.items)} sampled. "
                "Give its whole size, with the sample."
            )
        if answer.new_categories is None:
            return self._beyond(answer)
        seen, more = counted(self.fit.k, self.fit.categories), self._amount(answer.new_categories, "more")
        return f"In all, {counted(total, self.fit.items)} would hold the {seen} seen and {more}."

    def target_new(self, answer: PlanAnswer) -> str:
        goal = f"Finding {counted(int(answer.asked or 0), self._new)}"
        if answer.additional:
            return f"{goal} needs {self._more(answer.additional)}."
        return f"{goal} is out of reach. {self._at_the_end(answer)}"

    def target_coverage(self, answer: PlanAnswer) -> str:
        goal = f"A sample coverage of {100 * (answer.asked or 0):.10g}%"
        if answer.at_horizon:
            return f"{goal} is out of reach: it is {about_percent(answer.at_horizon.estimate)} at {OUT_OF_RANGE}."
        if answer.outcome == "met" and answer.coverage:
            met = f"{goal} is already met: it is {about_percent(answer.coverage.estimate)}."
            if answer.sufficient:
                met += f" {capital(self._amount(answer.sufficient, self.fit.items))} would have been enough."
            return met + self._doubt(answer)
        return self._ahead(f"{goal} needs", answer) or WITHHELD

    def stop(self, answer: PlanAnswer) -> str:
        items = self.fit.items
        if answer.outcome == "needs_cost":
            return f"To say where to stop at {self._value}, give also what one {singular(items)} costs."
        if answer.outcome == "met":
            return f"Stop now: further {items} cost more than their discoveries are worth.{self._doubt(answer)}"
        if self._is_untested(answer):
            assert answer.additional
            surely = "still" if (answer.additional.lower or 0) > self._tested * self.fit.n else "probably still"
            return (
                f"Further {items} {surely} pay as far as the forecast has been tested, which is {self._tested} times "
                f"the effort so far. {self._ahead('As a rough guide only, they stop paying after', answer)}"
            )
        return self._ahead("It pays to stop after", answer) or f"Further {items} still pay at {OUT_OF_RANGE}."

    def consequences(self, answer: PlanAnswer, question: str) -> Iterator[str]:
        for each in answer.at_least:
            total = self._amount(each.predictions[0].categories, self.fit.categories)
            often = times_seen(each.times, self.fit.items if self.effort == "samples" else "")
            yield f"By then {total} would have been {often}, against {each.observed:,} now."
        if question != "stop" and self._is_untested(answer):
            yield f"That is over {self._tested} times the effort so far, so it is only a rough guide."
        if question == "stop" and answer.outcome != "needs_cost":
            yield f"That is at a cost of {self._cost}, and a value of {self._value}."
        if (cost := answer.cost) and cost.estimate:
            yield f"{'The' if question == 'stop' else f'At {self._cost}, the'} cost is about {about(cost.estimate)}."
            if question == "further" and (worth := answer.worth):
                certain = (worth.lower or 0) >= cost.estimate or (worth.upper or 0) < cost.estimate
                verb = "pays" if worth.estimate >= cost.estimate else "does not pay"
                verdict = verb if certain else f"probably {verb}"
                yield f"At {self._value}, the finds are worth about {about(worth.estimate)}, so the effort {verdict}."

    def _is_untested(self, answer: PlanAnswer) -> bool:
        size = answer.new_categories and answer.additional
        return size is not None and size.estimate > self._tested * self.fit.n

    def _amount(self, interval: Interval, plural: str) -> str:
        return f"{roughly(interval.estimate, plural)}{self.terms.limits(interval)}"

    def _more(self, size: Interval) -> str:
        return f"about {about_counted(size.estimate, f'more {self.fit.items}')}{self._where}{self.terms.limits(size)}"

    def _ahead(self, lead: str, answer: PlanAnswer) -> str:
        if not (answer.additional and answer.new_categories):
            return ""
        found = roughly(answer.new_categories.estimate, self._new)
        return f"{lead} {self._more(answer.additional)}, which would find {found}."

    def _beyond(self, answer: PlanAnswer) -> str:
        asked = counted(int(answer.asked or 0), self.fit.items)
        return f"{asked} is further than can be forecast. {self._at_the_end(answer)}"

    def _at_the_end(self, answer: PlanAnswer) -> str:
        assert answer.at_horizon is not None
        return f"Expect {self._amount(answer.at_horizon, self._new)} by {OUT_OF_RANGE}."

    def _doubt(self, answer: PlanAnswer) -> str:
        most = answer.additional.upper if answer.additional else 0
        if most == 0:
            return ""
        needed = f"up to {about_counted(most, f'more {self.fit.items}')}" if most else f"many more {self.fit.items}"
        return f" Within the forecast's range of doubt, {needed} could still be called for."


def roughly(count: float, plural: str) -> str:
    """'about 1,240 OTUs', but never 'about 0'."""
    if about_count(count) == "0":
        return f"{'almost no' if count else 'no'} {plural}"
    return f"about {about_counted(count, plural)}"


def times_seen(times: int, units: str = "") -> str:
    """'seen at least twice', or with the plural for sampling units, 'found in at least 2 plots'."""
    if units:
        return f"found in at least {counted(times, units)}"
    return "seen at least " + {1: "once", 2: "twice"}.get(times, f"{times:,} times")
