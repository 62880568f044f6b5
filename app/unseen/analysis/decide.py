"""Whether the options suit the data, before an analysis; and which of its numbers are the answers, after it."""

from unseen.analysis.forecast.budget import share_budget
from unseen.analysis.forecast.planner import NO_SUCH_EFFORT, fits, plan
from unseen.analysis.libraries import are_libraries, extend_at_least
from unseen.analysis.needs import check_needs
from unseen.analysis.options import Effort, OptionError, Options, Questions
from unseen.analysis.results import Result, SampleResult, Summary
from unseen.analysis.units import understood
from unseen.data import Sample
from unseen.results import Interval, Note

# With this many samples, the further effort that people mean is more of them.
SAMPLES_TO_LEAD = 5


def checked_options(result: Result, samples: list[Sample]) -> Options:
    """With their units understood. What could not be obeyed is refused by name."""
    options, met = result.options, result.input_has
    check_needs(options, met)
    has = {"items": "counts" in met, "samples": "pool" in met or "counts" not in met, "days": "dates" in met}
    if options.effort and not has[options.effort]:
        raise OptionError({"effort": NO_SUCH_EFFORT[options.effort]})
    plurals: dict[Effort, str] = {"items": result.items, "samples": result.units, "days": "days"}
    names = {sample.name for sample in samples}
    for option, given in (("shape_for", options.shape_for), ("compare_to", [options.compare_to])):
        if unknown := [name for name in given if name is not None and name not in names]:
            known = ", ".join(repr(sample.name) for sample in samples[:5])
            fault = f"No sample is called {unknown[0]!r}. Give a name as it stands in the input, such as {known}."
            raise OptionError({option: fault})
    return understood(options, {effort: noun for effort, noun in plurals.items() if has[effort]}, result.categories)


def decide(result: Result) -> None:
    options = result.options.with_implied()
    asked = any(options.changes(name) for name in Questions.model_fields if name != "at_least")
    for sample in result.all_samples:
        _summarise(sample)
        if "forecast" not in options.parts:
            sample.forecast = None
            sample.notes = [note for note in sample.notes if note.part != "forecast"]
        if asked:
            keep_plan(sample, options, options.level)
    if options.budget is not None:
        forecasts = {sample.name: sample.forecast.fit for sample in result.samples if sample.forecast}
        result.budget = share_budget(forecasts, options.budget)
    extend_at_least(result)
    if result.samples[0].withheld and (names := _unanswered(result)):
        result.input.notes.append(Note(code="unanswered", values={"options": names}))
    if are_libraries(result):
        # Nobody pools libraries, and the reader did not know the options that say they are.
        result.input.notes = [note for note in result.input.notes if note.code != "not_pooled"]
    if (pool := result.pooled) and pool.more_samples:
        many = len(result.samples) >= SAMPLES_TO_LEAD
        pool.headline.effort = "samples" if many or options.additional_samples else "items"


def _unanswered(result: Result) -> list[str]:
    """The options that ask about a forecast which a filter has left out. The rest of the analysis still stands."""
    options, in_samples = result.options, result.pooled and result.pooled.more_samples
    in_items = any(sample.forecast for sample in result.all_samples)
    answered = dict.fromkeys(
        Questions.model_fields, in_samples if options.effort == "samples" and result.pooled else in_items
    )
    answered |= {
        "additional": in_items,
        "additional_days": in_items,
        "additional_samples": in_samples,
        "budget": result.budget,
    }
    return [name for name, answer in answered.items() if options.changes(name) and not answer]


def keep_plan(sample: SampleResult, questions: Questions, level: float) -> None:
    """Store the answers in the forecast that they come from, unless this sample has none in that kind of effort."""
    holder = sample.forecast_in(questions.effort)
    if holder and (questions.effort or holder.effort) in fits(sample):
        holder.plan = plan(sample, questions, level)


def replanned(sample: SampleResult, questions: Questions, level: float) -> SampleResult:
    """A copy that answers these questions in place of its own."""
    parts = {name: getattr(sample, name) for name in ("forecast", "more_samples")}
    own = sample.model_copy(
        update={name: part and part.model_copy(update={"plan": None}) for name, part in parts.items()}
    )
    keep_plan(own, questions, level)
    return own


def _summarise(sample: SampleResult) -> None:
    summary = sample.headline = Summary()
    if forecast := sample.forecast:
        summary.coverage, summary.doubling, summary.effort = forecast.coverage, forecast.doubling, forecast.effort
        sample.coverage = forecast.coverage.estimate if forecast.coverage else None
    # Without its low counts, or from a population that keeps changing, Chao's bound means nothing.
    if sample.diversity and not sample.withheld and not (forecast and forecast.uses_order):
        chao = next(iter(sample.diversity.richness.values()))
        summary.richness = chao and Interval.of(chao.estimate, chao.lower, chao.upper)
