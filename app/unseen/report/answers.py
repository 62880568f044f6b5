"""A sample's answers: as large figures for the first screen, and as sentences fit to paste into a report."""

from collections.abc import Iterator

from unseen.analysis.forecast.result import Forecast
from unseen.analysis.results import SampleResult
from unseen.figures.terms import Terms, capital
from unseen.report.page import Finding, KeyFigure, Statement, messages
from unseen.report.plans import roughly, times_seen
from unseen.report.sections.forecast import coming_days, period, shown_forecasts
from unseen.results import Interval
from unseen.rounding import (
    RARE,
    about_count,
    about_counted,
    about_percent,
    about_total,
    chance,
    counted,
    percent,
    singular,
)

MOST_SIZES_IN_SENTENCES = 3
# A number whose limits are further apart than this factor is not worth a sentence.
VAGUEST = 100


def progress(sample: SampleResult, terms: Terms, asked: list[int], subject: str) -> Iterator[Finding]:
    """What was seen, how complete that is, and what more would add.

    `asked` are the further sizes that the user gave, and `subject` is what to call the sample.
    """
    yield from _seen(sample, terms, subject)
    if sample.n == 0:
        return
    yield from _completeness(sample, terms)
    yield from coming_days(sample, terms)
    for forecast in (forecasts := shown_forecasts(sample)):
        label = f"More {forecast.fit.items if len(forecasts) > 1 else 'effort'} would add"
        yield from _more_effort(sample, forecast, terms, asked, label)
        yield from _at_least(sample, forecast, terms)
    if sample.withheld and not forecasts:
        yield KeyFigure("More effort would add", "", "Not known", meaning=" ".join(messages(sample.notes, "forecast")))


def totals(sample: SampleResult, terms: Terms) -> Iterator[Finding]:
    """What may exist in all. The tree's figure is preferred to Chao's, and the sentences give both."""
    categories, bound, tree = terms.categories, sample.headline.richness, _tree(sample)
    sentences, doubts = [], []
    if bound and bound.estimate >= sample.k + 0.5:
        total, name = about_total(bound.estimate, sample.k), "Chao2" if sample.units else "Chao1"
        sentences.append(f"In all there are probably at least {total} {categories} ({name}, a lower bound).")
        doubts = messages(sample.notes, "diversity", only=["unsteady_total"])
        if not tree:
            limits = terms.range(bound, lambda value: about_total(value, sample.k))
            yield KeyFigure("In all, at least", total, categories, limits, f"By {name}, a lower bound.", doubts)
    if tree:
        empty, trust = tree
        more = about_counted(round(empty), f"more {categories}") if empty else f"no more {categories}"
        sentences.append(
            f"The random tree, a model of random categorization, expects {more} to exist than were seen. {trust}"
        )
        meaning = f"{capital(categories)} that a model of random categorization expects to exist unseen. {trust}"
        yield KeyFigure("Empty in the random tree", about_count(round(empty)), categories, meaning=meaning)
    if sentences:
        yield Statement(" ".join(sentences), doubts=doubts)


def _seen(sample: SampleResult, terms: Terms, subject: str) -> Iterator[Finding]:
    if sample.units is None:
        size, once = counted(sample.n, terms.items), "seen only once"
        holds = f"{subject} holds {size} in "
    else:
        units = sample.forecast.fit.items if sample.forecast else "sampling units"
        size, once = counted(sample.units, units), f"found in only one {singular(units)}"
        holds = f"{size} {'holds' if sample.units == 1 else 'hold'} "
    rare = f", with {f'{sample.singletons:,}' if sample.singletons else 'none'} {once}." if sample.k > 1 else "."
    yield (key := KeyFigure("Seen", f"{sample.k:,}", terms.categories, meaning=f"In {size}{rare}"))
    yield Statement(holds, key.figure, rare, () if sample.n else messages(sample.notes, None))


def _completeness(sample: SampleResult, terms: Terms) -> Iterator[Finding]:
    items, categories = terms.words
    # The question on filters stands above the figures, and says the same as these two.
    doubts, others = messages(sample.notes, None), messages(sample.notes, None, but=["no_singletons", "maybe_filtered"])
    if (coverage := sample.headline.coverage) is None:
        lost = _unrecorded(sample, terms)
        yield Statement(f"How complete it is cannot be read from these counts. {lost}".strip(), doubts=doubts)
        yield KeyFigure(
            "Sample coverage", "", "Not known", "", lost or f"It is judged by the rare {categories}.", others
        )
        return
    if (missing := 1 - coverage.estimate) > 0:
        share = f"about {chance(missing)}" if missing <= RARE else f"{about_percent(missing)} of"
        meaning = f"{share} further {items} would belong to {categories} not yet seen."
    else:
        meaning = f"nothing in these counts hints at unseen {categories}, which does not rule out rare ones."
    figure = percent(coverage.estimate)
    yield Statement("Sample coverage is ", figure, f"{terms.limits(coverage, percent)}: {meaning}", doubts)
    yield KeyFigure("Sample coverage", figure, "", terms.range(coverage, percent), capital(meaning), others)


def _unrecorded(sample: SampleResult, terms: Terms) -> str:
    lost = sample.forecast.filtering.unrecorded if sample.forecast else None
    if lost and 1 <= lost.estimate <= (lost.upper or 0) <= VAGUEST * max(lost.lower or 0, 1):
        found = about_counted(round(lost.estimate), terms.categories)
        return f"The higher counts suggest that about {found} were seen just once{terms.limits(lost)}."
    return ""


def _more_effort(
    sample: SampleResult, forecast: Forecast, terms: Terms, asked: list[int], label: str
) -> Iterator[Finding]:
    """A sentence for the further sizes that the user asked about, then for a doubling, and a figure for the first."""
    fit, doubts = forecast.fit, _forecast_doubts(sample, forecast)

    def gain(new: Interval, meaning: str) -> tuple[KeyFigure, str, str]:
        """With the verb that goes before the figure in a sentence, and the limits that follow it."""
        number, words, limits, after = "", f"new {fit.categories}", terms.range(new), terms.limits(new)
        if new.estimate >= 0.5:
            verb, number = "would add about", about_count(new.estimate)
        elif forecast.coverage is None and new.upper and new.upper >= 1:
            # With low counts in doubt, an estimate near zero must not read as a complete sample.
            verb, words = "might add", f"up to {about_counted(new.upper, words)}"
            limits, after = f"upper limit of the {terms.interval}", ""
        else:
            verb, words = "would probably add", f"no {words}"
        return KeyFigure(label, number, words, limits, meaning, doubts, is_gain=True), verb, after

    is_asked = all(each.additional in asked for each in forecast.predictions)
    shown = {
        each.additional: each.new_categories for each in forecast.predictions[:MOST_SIZES_IN_SENTENCES] if is_asked
    }
    if dated := not is_asked and forecast.by_time:
        soon = dated.predictions[0]
        yield gain(soon.new_categories, f"In the next {period(soon.days)}, at the recent pace.")[0]
    doubled = fit.items if forecast.effort == "samples" else "depth" if sample.more_samples else "effort"
    for place, (size, new) in enumerate((shown | {fit.n: forecast.doubling}).items()):
        more = _further(sample, forecast, size)
        key, verb, limits = gain(new, f"From {more}.")
        effort = f"Doubling the {doubled} ({more})" if size == fit.n else more
        yield Statement(f"{effort} {verb} ", key.figure, f"{limits}.", () if place else doubts)
        if not (place or dated):
            yield key


def _further(sample: SampleResult, forecast: Forecast, size: int) -> str:
    """Words that tell more samples from deeper ones."""
    more = counted(size, f"more {forecast.fit.items}")
    if forecast.effort == "samples":
        return f"{more} like these"
    return f"{more} drawn from the same {sample.more_samples.fit.items}" if sample.more_samples else more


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
