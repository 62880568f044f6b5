"""The sentences that open a sample's page, fit to paste into a report."""

import math
from collections.abc import Iterator
from dataclasses import replace

from unseen.analysis.forecast.result import Plan, PlanAnswer
from unseen.analysis.results import SampleResult
from unseen.analysis.rounding import about_count, about_total, chance, counted, percent
from unseen.analysis.shape.result import MODEL_LABELS, Shape
from unseen.report.page import Statement, Voice, joined, messages

MOST_SIZES_IN_SENTENCES = 3


def sample_answers(sample: SampleResult, voice: Voice, asked: list[int], subject: str) -> list[Statement]:
    """`asked` are the further sizes that the user gave, and `subject` what to call the sample."""
    return [*progress_answers(sample, voice, asked, subject), *_totals(sample, voice), *verdict(sample.shape)]


def progress_answers(sample: SampleResult, voice: Voice, asked: list[int], subject: str) -> list[Statement]:
    """What was seen, how complete that is, and what more would add."""
    answers = [_seen(sample, voice, subject), *_completeness(sample, voice)]
    answers[-1] = replace(answers[-1], doubts=messages(sample.notes, None))
    effort = list(_more_effort(sample, voice, asked))
    if effort:
        effort[-1] = replace(effort[-1], doubts=[*messages(sample.notes, "forecast"), *_missed_checks(sample)])
    return [*answers, *effort]


def follows_order(sample: SampleResult) -> bool:
    """Whether a log's order moved the forecast itself, and not only its limits."""
    forecast = sample.forecast
    if forecast is None or forecast.order is None or not forecast.order.used:
        return False
    ours, shuffled = forecast.predictions[-1], forecast.order.ignoring_order[-1]
    return forecast.order.erratic or not math.isclose(ours.coverage.estimate, shuffled.coverage.estimate, rel_tol=1e-12)


def verdict(shape: Shape | None) -> Iterator[Statement]:
    if shape is None or shape.best is None:
        return
    after = " is nearest the data"
    # A negative binomial at its limit is the log-series, not a rival to it.
    rivals = [MODEL_LABELS[name] for name in shape.close_to if shape.models[name].parameters.get("r") != 0]
    if rivals:
        after += f", but it is a close call with the {joined(rivals)}"
    after += "."
    if test := shape.null_test:
        p_value = "p < 0.01" if test.p_value < 0.01 else f"p = {test.p_value:.2f}"
        if test.rejected:
            lead = "Nearest is not a fit: the" if shape.best == "random_tree" else "The"
            after += f" {lead} counts differ from the random tree by more than chance ({p_value})."
        else:
            after += f" The counts are consistent with the random tree ({p_value})."
    yield Statement(f"Of {len(shape.models)} models of shape, the ", MODEL_LABELS[shape.best], after)


def plan_messages(plan: Plan) -> list[str]:
    """The answers to what was asked, then the wait for the next discovery."""
    asked = [
        answer.message for _, answer in plan if isinstance(answer, PlanAnswer) and answer is not plan.next_discovery
    ]
    return [*asked, plan.next_discovery.message]


def _seen(sample: SampleResult, voice: Voice, subject: str) -> Statement:
    items, categories = voice.words
    once = f", {sample.singletons:,} of them" if sample.singletons else ", none of them"
    if sample.units is not None:
        before = f"{counted(sample.units, 'sampling units')} hold "
        return Statement(before, counted(sample.k, categories), f"{once} found in only one unit.")
    after = f"{once} seen only once." if sample.k > 1 else "."
    return Statement(f"{subject} holds {counted(sample.n, items)} in ", counted(sample.k, categories), after)


def _completeness(sample: SampleResult, voice: Voice) -> Iterator[Statement]:
    coverage = sample.headline.coverage
    items, categories = voice.words
    if coverage is None:
        if sample.n:
            yield Statement(
                " ".join(["How complete it is cannot be read from these counts.", *_unrecorded(sample, voice)])
            )
        return
    missing = 1 - coverage.estimate
    if missing <= 0:
        yield Statement(f"Nothing in these counts hints at unseen {categories}, which does not rule out rare ones.")
        return
    share = chance(missing) + (" of" if chance(missing).endswith("%") else "")
    meaning = f"about {share} further {items} would belong to {categories} not yet seen"
    yield Statement("Sample coverage is ", percent(coverage.estimate), f"{voice.limits(coverage, percent)}: {meaning}.")


def _unrecorded(sample: SampleResult, voice: Voice) -> Iterator[str]:
    lost = sample.forecast.filtering.unrecorded if sample.forecast else None
    if lost and lost.estimate >= 1:
        yield (
            f"If low counts were removed, the higher ones suggest that about {_whole(lost.estimate)} "
            f"{voice.words.categories} went with them{voice.limits(lost)}."
        )


def _more_effort(sample: SampleResult, voice: Voice, asked: list[int]) -> Iterator[Statement]:
    items, categories = voice.words
    size, drawn = (sample.n, items) if sample.units is None else (sample.units, "sampling units")
    source = sample.forecast or (sample.diversity if sample.units else None)
    efforts = [
        (counted(each.additional, f"more {drawn}"), each.new_categories)
        for each in (source.predictions if source and asked else [])[:MOST_SIZES_IN_SENTENCES]
        if each.additional != size
    ]
    if doubled := sample.headline.doubling:
        efforts.append((f"Doubling the effort ({counted(size, f'more {drawn}')})", doubled))
    for effort, new in efforts:
        if new.estimate < 0.5:
            yield Statement(f"{effort} would probably add ", f"no new {categories}", f"{voice.limits(new)}.")
        else:
            amount = (
                counted(1, f"new {categories}") if new.estimate < 1.5 else f"{_whole(new.estimate)} new {categories}"
            )
            yield Statement(f"{effort} would add about ", amount, f"{voice.limits(new)}.")


def _missed_checks(sample: SampleResult) -> Iterator[str]:
    if (forecast := sample.forecast) is None:
        return
    checks = [forecast.order.check] if forecast.order and forecast.order.used else [forecast.check, forecast.far_check]
    for check in checks:
        if check and not check.held:
            yield (
                f"In a check that hid {percent(check.hidden / sample.n)} of your data, the interval missed: "
                f"{_whole(check.interval.estimate)} were forecast, and {check.truth:,} came."
            )


def _totals(sample: SampleResult, voice: Voice) -> Iterator[Statement]:
    # Every estimate of a total takes the population as fixed, and such a log shows that it is not.
    if follows_order(sample):
        return
    categories, sentences = voice.words.categories, []
    richness = sample.headline.richness
    if richness and richness.estimate >= sample.k + 0.5:
        name = "Chao1" if sample.units is None else "Chao2"
        sentences.append(
            f"In all there are probably at least {about_total(richness.estimate, sample.k)} {categories} "
            f"({name}, a lower bound)."
        )
    shape = sample.shape
    if shape and shape.unseen is not None and sample.coverage is not None:
        empty = f"{_whole(shape.unseen)} more {categories}" if shape.unseen else f"no more {categories}"
        trust = "That is one model's guess, far less certain than the forecast."
        if shape.null_test and shape.null_test.rejected:
            trust = "These counts do not fit that model, so do not rely on its figure."
        sentences.append(f"The random tree, a model of random categorization, expects {empty} to exist. {trust}")
    if sentences:
        yield Statement(
            " ".join(sentences), doubts=[note.message for note in sample.notes if note.code == "unsteady_total"]
        )


def _whole(value: float) -> str:
    return about_count(round(value))
