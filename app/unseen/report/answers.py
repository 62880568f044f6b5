"""A sample's answers: as large figures for the first screen, and as sentences fit to paste into a report."""

from collections.abc import Iterator
from dataclasses import replace

from unseen.analysis.forecast.result import Forecast
from unseen.analysis.results import SampleResult
from unseen.figures.terms import Terms, capital
from unseen.report.page import KeyFigure, Statement, messages
from unseen.report.plans import roughly, times_seen
from unseen.report.sections import days
from unseen.report.sections.forecast import shown_forecasts
from unseen.report.sections.shape import verdict
from unseen.results import Interval
from unseen.rounding import about_count, about_counted, about_total, chance, counted, percent, singular

MOST_SIZES_IN_SENTENCES = 3
# A number whose limits are further apart than this factor is not worth a sentence.
VAGUEST = 100
UNSTEADY = ["unsteady_total"]


def key_figures(sample: SampleResult, terms: Terms, asked: list[int]) -> list[KeyFigure]:
    """What was seen, how complete that is, what more would add, and what may exist in all."""
    categories, once = terms.categories, _seen_once(sample)
    found_in = counted(sample.units, _units(sample)) if sample.units else counted(sample.n, terms.items)
    figures = [KeyFigure("Seen", counted(sample.k, categories), meaning=f"In {found_in}{once}.")]
    if sample.n == 0:
        return figures
    # The question on filters stands above the figures, and says the same.
    doubts = messages(sample.notes, None, but=["no_singletons", "maybe_filtered"])
    if coverage := sample.headline.coverage:
        meaning = capital(_meaning(sample, coverage, terms)) + "."
        figures.append(
            KeyFigure("Sample coverage", percent(coverage.estimate), terms.range(coverage, percent), meaning, doubts)
        )
    else:
        meaning = _unrecorded(sample, terms) or f"It is judged by the rare {categories}."
        figures.append(KeyFigure("Sample coverage", "Not known", "", meaning, doubts))
    forecasts = shown_forecasts(sample)
    for forecast in forecasts:
        size, new = _efforts(forecast, asked)[0]
        meaning = f"From {_further(sample, forecast, size)}."
        if (dated := forecast.by_time) and not _is_asked(forecast, asked):
            soon = dated.predictions[0]
            new, meaning = soon.new_categories, f"In the next {days.period(soon.days)}, at the recent pace."
        doubts = _forecast_doubts(sample, forecast)
        label = f"More {forecast.fit.items if len(forecasts) > 1 else 'effort'} would add"
        limits = f"upper limit of the {terms.interval}" if _is_open(new, forecast) else terms.range(new)
        figures.append(KeyFigure(label, _new(new, forecast), limits, meaning, doubts, is_gain=True))
    if sample.withheld and not forecasts:
        figures.append(
            KeyFigure("More effort would add", "Not known", "", " ".join(messages(sample.notes, "forecast")))
        )
    return [*figures, *_total_figure(sample, terms)][:4]


def sample_answers(sample: SampleResult, terms: Terms, asked: list[int], subject: str) -> list[Statement]:
    """`asked` are the further sizes that the user gave, and `subject` is what to call the sample."""
    return [*progress_answers(sample, terms, asked, subject), *_totals(sample, terms), *verdict(sample.shape)]


def progress_answers(sample: SampleResult, terms: Terms, asked: list[int], subject: str) -> list[Statement]:
    """What was seen, how complete that is, and what more would add."""
    answers = [_seen(sample, terms, subject), *_completeness(sample, terms)]
    answers[-1] = replace(answers[-1], doubts=messages(sample.notes, None))
    answers += days.answers(sample, terms)
    for forecast in shown_forecasts(sample):
        effort = list(_more_effort(sample, forecast, terms, asked))
        effort[0] = replace(effort[0], doubts=_forecast_doubts(sample, forecast))
        answers += [*effort, *_at_least(sample, forecast, terms)]
    return answers


def _efforts(forecast: Forecast, asked: list[int]) -> list[tuple[int, Interval]]:
    """The further sizes that the user asked about, then a doubling, each with its new categories."""
    shown = [(each.additional, each.new_categories) for each in forecast.predictions if _is_asked(forecast, asked)]
    return list((dict(shown[:MOST_SIZES_IN_SENTENCES]) | {forecast.fit.n: forecast.doubling}).items())


def _is_asked(forecast: Forecast, asked: list[int]) -> bool:
    return all(each.additional in asked for each in forecast.predictions)


def _further(sample: SampleResult, forecast: Forecast, size: int) -> str:
    """Words that tell more samples from deeper ones."""
    more = counted(size, f"more {forecast.fit.items}")
    if forecast.effort == "samples":
        return f"{more} like these"
    return f"{more} drawn from the same {sample.more_samples.fit.items}" if sample.more_samples else more


def _more_effort(sample: SampleResult, forecast: Forecast, terms: Terms, asked: list[int]) -> Iterator[Statement]:
    for size, new in _efforts(forecast, asked):
        effort = _further(sample, forecast, size)
        if size == forecast.fit.n:
            doubled = (
                forecast.fit.items if forecast.effort == "samples" else "depth" if sample.more_samples else "effort"
            )
            effort = f"Doubling the {doubled} ({effort})"
        verb = (
            "would add about"
            if new.estimate >= 0.5
            else "might add"
            if _is_open(new, forecast)
            else "would probably add"
        )
        yield Statement(
            f"{effort} {verb} ", _new(new, forecast), "." if _is_open(new, forecast) else f"{terms.limits(new)}."
        )


def _at_least(sample: SampleResult, forecast: Forecast, terms: Terms) -> Iterator[Statement]:
    for each in forecast.at_least[:MOST_SIZES_IN_SENTENCES]:
        first, often = each.predictions[0], times_seen(each.times, forecast.fit.items * (forecast.effort == "samples"))
        after = f"{terms.limits(first.categories)} would have been {often}, against {each.observed:,} now."
        total = roughly(first.categories.estimate, terms.categories)
        yield Statement(f"After {_further(sample, forecast, first.additional)}, ", total, after)


def _forecast_doubts(sample: SampleResult, forecast: Forecast) -> list[str]:
    """A doubt about a far size stands with the table that shows it."""
    part = "more_samples" if forecast is sample.more_samples else "forecast"
    doubts = messages(sample.notes, part, but=["far_forecast"])
    if forecast is sample.more_samples and sample.withheld:
        doubts.append(f"This counts only the {forecast.fit.categories} that would pass any filter put on these.")
    checks = [forecast.order.check] if forecast.order and forecast.order.used else [forecast.check, forecast.far_check]
    missed = next((check for check in checks if check and not check.held), None)
    if missed and not (forecast.order and forecast.order.erratic):
        doubts.append(
            f"In a check that hid {percent(missed.hidden / (missed.kept + missed.hidden))} of your data, the interval "
            f"missed: the forecast was {about_count(round(missed.interval.estimate))}, and {missed.truth:,} came."
        )
    return doubts


def _units(sample: SampleResult) -> str:
    return sample.forecast.fit.items if sample.forecast else "sampling units"


def _seen_once(sample: SampleResult) -> str:
    if sample.k < 2:
        return ""
    once = f"found in only one {singular(_units(sample))}" if sample.units else "seen only once"
    return f", with {f'{sample.singletons:,}' if sample.singletons else 'none'} {once}"


def _seen(sample: SampleResult, terms: Terms, subject: str) -> Statement:
    items, categories = terms.words
    holds = f"{subject} holds {counted(sample.n, items)} in "
    if sample.units is not None:
        holds = f"{counted(sample.units, _units(sample))} {'holds' if sample.units == 1 else 'hold'} "
    return Statement(holds, counted(sample.k, categories), f"{_seen_once(sample)}.")


def _completeness(sample: SampleResult, terms: Terms) -> Iterator[Statement]:
    if coverage := sample.headline.coverage:
        after = f"{terms.limits(coverage, percent)}: {_meaning(sample, coverage, terms)}."
        yield Statement("Sample coverage is ", percent(coverage.estimate), after)
    elif sample.n:
        yield Statement(f"How complete it is cannot be read from these counts. {_unrecorded(sample, terms)}".strip())


def _meaning(sample: SampleResult, coverage: Interval, terms: Terms) -> str:
    items, categories = terms.words
    if coverage.estimate >= 1:
        return f"nothing in these counts hints at unseen {categories}, which does not rule out rare ones"
    share = chance(1 - coverage.estimate)
    share = f"about {share}" if share[0].isdigit() else share
    return f"{share}{' of' if share.endswith('%') else ''} further {items} would belong to {categories} not yet seen"


def _unrecorded(sample: SampleResult, terms: Terms) -> str:
    lost = sample.forecast.filtering.unrecorded if sample.forecast else None
    if lost and 1 <= lost.estimate <= (lost.upper or 0) <= VAGUEST * max(lost.lower or 0, 1):
        return (
            "The higher counts suggest that about "
            f"{_whole(lost.estimate, terms.categories)} were seen just once{terms.limits(lost)}."
        )
    return ""


def _tree(sample: SampleResult) -> tuple[float, str] | None:
    """The random tree's empty categories, and how far to trust them."""
    shape = sample.shape
    # Every estimate of a total takes the low counts as recorded, and the population as fixed.
    if not shape or shape.unseen is None or sample.withheld or (sample.forecast and sample.forecast.uses_order):
        return None
    if (shape.null_test and shape.null_test.rejected) or (shape.fits and "random_tree" not in shape.plausible):
        return shape.unseen, "These counts do not fit that model, so do not rely on its figure."
    if (bound := sample.headline.richness) and sample.k + shape.unseen + 0.5 < bound.estimate:
        return shape.unseen, "That is one model's guess, and probably too few: it is below Chao1's lower bound."
    return shape.unseen, "That is one model's guess, far less certain than the forecast."


def _lower_bound(sample: SampleResult) -> tuple[Interval, str] | None:
    richness = sample.headline.richness
    return (
        (richness, "Chao2" if sample.units else "Chao1") if richness and richness.estimate >= sample.k + 0.5 else None
    )


def _total_figure(sample: SampleResult, terms: Terms) -> Iterator[KeyFigure]:
    categories = terms.categories
    if tree := _tree(sample):
        empty, trust = tree
        meaning = f"{capital(categories)} that a model of random categorization expects to exist unseen. {trust}"
        yield KeyFigure("Empty in the random tree", _whole(empty, categories), "", meaning)
    elif bound := _lower_bound(sample):
        total = f"{about_total(bound[0].estimate, sample.k)} {categories}"
        limits = terms.range(bound[0], lambda value: about_total(value, sample.k))
        doubts = messages(sample.notes, "diversity", only=UNSTEADY)
        yield KeyFigure("In all, at least", total, limits, f"By {bound[1]}, a lower bound.", doubts)


def _totals(sample: SampleResult, terms: Terms) -> Iterator[Statement]:
    categories, sentences = terms.categories, []
    if bound := _lower_bound(sample):
        total = about_total(bound[0].estimate, sample.k)
        sentences.append(f"In all there are probably at least {total} {categories} ({bound[1]}, a lower bound).")
    if tree := _tree(sample):
        empty = _whole(tree[0], f"more {categories}") if tree[0] else f"no more {categories}"
        sentences.append(
            f"The random tree, a model of random categorization, expects {empty} to exist than were seen. {tree[1]}"
        )
    if sentences:
        yield Statement(" ".join(sentences), doubts=messages(sample.notes, "diversity", only=UNSTEADY) if bound else [])


def _is_open(new: Interval, forecast: Forecast) -> bool:
    """With low counts in doubt, an estimate near zero must not read as a complete sample."""
    return forecast.coverage is None and new.estimate < 0.5 and (new.upper or 0) >= 1


def _new(new: Interval, forecast: Forecast) -> str:
    plural = f"new {forecast.fit.categories}"
    if new.estimate >= 0.5:
        return about_counted(new.estimate, plural)
    return f"up to {about_counted(new.upper or 0, plural)}" if _is_open(new, forecast) else f"no {plural}"


def _whole(value: float, plural: str) -> str:
    return about_counted(round(value), plural)
