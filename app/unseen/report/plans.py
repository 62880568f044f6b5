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
    asked = answers.by_question() if answers else {}
    return list(dict.fromkeys(answer.message for question, answer in asked.items() if question != "next_discovery"))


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
    for question, answer in answers.by_question().items():
        reply = words.refusal(question, answer) or words.reply(question, answer)
        answer.message = " ".join([reply, *words.consequences(question, answer)])
    alike = "drawn as these were" if answers.effort == "items" else "like those so far"
    answers.warning = (
        f"The plan assumes that further {words.fit.items} are {alike}. If sampling adapts to what it finds, "
        "or moves elsewhere, discoveries can come much faster."
    )
    return answers


class PlanWords:
    def __init__(self, answers: Plan, sample: SampleResult, terms: Terms) -> None:
        self.effort, self.fit, self.terms = answers.effort, fits(sample)[answers.effort], terms
        self._tested, self._one = TESTED_MULTIPLE[self.effort], singular(self.fit.items)
        self._more, self._new = f"more {self.fit.items}", f"new {self.fit.categories}"
        self._cost = f"{about(answers.cost_per_item or 0, 9)} for each {self._one}"
        self._value = f"{about(answers.value_per_discovery or 0, 9)} for each {singular(self._new)}"
        # Further items would go to the samples of a pool, and not to new ones.
        is_deeper = self.effort == "items" and sample.more_samples
        self._where = " like these" if self.effort == "samples" else " from the same samples" if is_deeper else ""

    def refusal(self, question: str, answer: PlanAnswer) -> str:
        """Why there is no answer, or nothing if there is one."""
        items, asked, end = self.fit.items, answer.asked or 0, answer.at_horizon
        match answer.outcome, question:
            case "withheld", _:
                return "Low counts look unrecorded, so these data cannot say how complete the sample is."
            case "needs_cost", _:
                return f"To say where to stop at {self._value}, give also what one {self._one} costs."
            case "too_small", _:
                return (
                    f"A population of {int(asked):,} is smaller than the {counted(self.fit.n, items)} sampled. "
                    "Give its whole size, with the sample."
                )
            case "out_of_reach", "next_discovery":
                return f"No discovery is expected within {OUT_OF_RANGE}."
            case "out_of_reach", "stop":
                return (
                    f"Further {items} probably still pay at {self._tested} times the effort so far. "
                    "The forecast is untested past that, so it cannot say where to stop."
                )
            case "out_of_reach", "target_coverage" if end:
                return f"{_coverage(asked)} is out of reach: it is {about_percent(end.estimate)} at {OUT_OF_RANGE}."
            case "out_of_reach", _ if end:
                reason = f"Finding {counted(asked, self._new)} is out of reach"
            case "beyond", _ if end:
                reason = f"{counted(asked, items)} is further than can be forecast"
            case _:
                return ""
        return f"{reason}. Expect {self._amount(end, self._new)} by {OUT_OF_RANGE}."

    def reply(self, question: str, answer: PlanAnswer) -> str:
        items, asked, size, new = self.fit.items, answer.asked or 0, answer.additional, answer.new_categories
        assert size is not None
        if new is None:
            return self._wait(size)
        effort = f"about {about_counted(size.estimate, self._more)}{self._where}{self.terms.limits(size)}"
        match question, answer.outcome:
            case "further", _:
                return f"{counted(asked, self._more)}{self._where} would find {self._amount(new, self._new)}."
            case "population", _:
                seen = counted(self.fit.k, self.fit.categories)
                return f"In all, {counted(asked, items)} would hold the {seen} seen and {self._amount(new, 'more')}."
            case "target_new", _:
                return f"Finding {counted(asked, self._new)} needs {effort}."
            case "stop", "met":
                return f"Stop now: further {items} cost more than their discoveries are worth.{self._doubt(size)}"
            case "target_coverage", "met" if answer.coverage:
                met = f"{_coverage(asked)} is already met: it is {about_percent(answer.coverage.estimate)}."
                if answer.sufficient:
                    met += f" {capital(self._amount(answer.sufficient, items))} would have been enough."
                return met + self._doubt(size)
        lead = "It pays to stop after" if question == "stop" else f"{_coverage(asked)} needs"
        return f"{lead} {effort}, which would find {roughly(new.estimate, self._new)}."

    def consequences(self, question: str, answer: PlanAnswer) -> Iterator[str]:
        for each in answer.at_least:
            total = self._amount(each.predictions[0].categories, self.fit.categories)
            often = times_seen(each.times, self.fit.items if self.effort == "samples" else "")
            yield f"By then {total} would have been {often}, against {each.observed:,} now."
        if answer.new_categories and answer.additional and answer.additional.estimate > self._tested * self.fit.n:
            yield f"That is over {self._tested} times the effort so far, so it is only a rough guide."
        if question == "stop" and answer.outcome != "needs_cost":
            yield f"That is at a cost of {self._cost}, and a value of {self._value}."
        if (cost := answer.cost) and cost.estimate:
            what = "a discovery costs" if question == "next_discovery" else "the cost is"
            yield f"{capital(what) if question == 'stop' else f'At {self._cost}, {what}'} about {about(cost.estimate)}."
            if question == "further" and (worth := answer.worth):
                certain = (worth.lower or 0) >= cost.estimate or (worth.upper or 0) < cost.estimate
                verb = "pays" if worth.estimate >= cost.estimate else "does not pay"
                verdict = verb if certain else f"probably {verb}"
                yield f"At {self._value}, the finds are worth about {about(worth.estimate)}, so the effort {verdict}."

    def _wait(self, wait: Interval) -> str:
        rate, expected = 1 / wait.estimate, self._amount(wait, self.fit.items)
        if self.effort == "items":
            odds = f"The chance that the next {self._one} is a discovery is {chance(rate)}"
            return f"{odds}, so the expected wait for one is {expected}."
        if rate > 1:
            return f"At today's rate, each {self._one} brings about {about_counted(rate, self._new)}."
        return f"At today's rate, the expected wait for a discovery is {expected}."

    def _amount(self, interval: Interval, plural: str) -> str:
        return f"{roughly(interval.estimate, plural)}{self.terms.limits(interval)}"

    def _doubt(self, size: Interval) -> str:
        needed = f"up to {about_counted(size.upper, self._more)}" if size.upper else f"many {self._more}"
        return "" if size.upper == 0 else f" Within the forecast's range of doubt, {needed} could still be called for."


def _coverage(target: float) -> str:
    return f"A sample coverage of {100 * target:.10g}%"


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
