"""Whether the options suit the data, before an analysis; and which of its numbers are the answers, after it."""

from unseen.analysis.context import Context
from unseen.analysis.forecast.budget import share_budget
from unseen.analysis.forecast.planner import NO_SUCH_EFFORT, fits, plan
from unseen.analysis.libraries import are_libraries, extend_at_least
from unseen.analysis.options import Extra, OptionError, Options, Part, Questions
from unseen.analysis.parts import STUDY_PARTS
from unseen.analysis.results import Result, SampleResult, Summary
from unseen.data import CountTable, Sample
from unseen.results import Interval
from unseen.stats.forecast.pace import Pace

# With this many samples, the further effort that people mean is more of them.
SAMPLES_TO_LEAD = 5
OF_STUDIES = ("compare_to", "group_by", "within", "depth", "at_coverage", "dissimilarity")
# The options that only an extra reads, and so ask for it.
OF_EXTRAS: dict[Extra, tuple[str, ...]] = {
    "variants": ("split_beta", "split_ways", "split_bias"),
    "species_sampling": ("rare_threshold", "discovery_threshold"),
}
PART_OF_EXTRA: dict[Extra, Part] = {"variants": "shape", "robustness": "shape", "species_sampling": "pitman_yor"}
# The options that only one part answers, and so ask for it.
OF_PARTS: dict[Part, tuple[str, ...]] = {
    "forecast": ("additional_samples", "additional_days", "budget", *Questions.model_fields),
    "diversity": ("compare_to",),
    "turnover": ("dissimilarity",),
}


def check_options(table: CountTable, samples: list[Sample], options: Options) -> None:
    """Refuse by name what could not be obeyed."""
    incidence = samples[0].units is not None
    # Finding the dates is a pass over the whole log, so it waits for a question in days.
    in_days = bool(options.additional_days) or options.effort == "days"
    dated = in_days and not table.incidence and Pace.of(table.timeline) is not None
    pooled = len(samples) > 1 and table.poolable and not incidence
    reasons = {
        "additional_samples": not pooled
        and (
            "These are presences, so give the further sampling units as the further size."
            if incidence
            else "It needs a table of several samples with the same categories."
        ),
        "additional_days": not dated and "It needs counts or records with at least two different dates.",
        "budget": len(samples) < 2 and "It needs several samples to be shared among.",
        "min_count": incidence and "These are presences in sampling units, which have no counts to cut off.",
        "extras": incidence and "They need counts of individuals, and these are presences in sampling units.",
    }
    if options.effort and not {"items": not incidence, "samples": pooled or incidence, "days": dated}[options.effort]:
        reasons["effort"] = NO_SUCH_EFFORT[options.effort]
    if faults := {name: str(reason) for name, reason in reasons.items() if reason and options.changes(name)}:
        raise OptionError(faults)

    names = {sample.name for sample in samples}
    for option, given in (("shape_for", options.shape_for), ("compare_to", [options.compare_to])):
        if unknown := [name for name in given if name is not None and name not in names]:
            known = ", ".join(repr(sample.name) for sample in samples[:5])
            fault = f"No sample is called {unknown[0]!r}. Give a name as it stands in the input, such as {known}."
            raise OptionError({option: fault})


def check_study(table: CountTable, context: Context) -> None:
    if len(table.samples) > 1 or any(map(context.options.changes, OF_STUDIES)):
        for part in STUDY_PARTS:
            if check := getattr(part.module, "check", None):
                check(table, context)


def with_implied(options: Options) -> Options:
    """With the extras and the parts that its other options ask for."""
    extras = [*options.extras, *(extra for extra, names in OF_EXTRAS.items() if any(map(options.changes, names)))]
    parts = [*options.parts, *(PART_OF_EXTRA[extra] for extra in extras)]
    parts += [part for part, names in OF_PARTS.items() if any(map(options.changes, names))]
    return options.model_copy(update={"extras": list(dict.fromkeys(extras)), "parts": list(dict.fromkeys(parts))})


def decide(result: Result) -> None:
    options = with_implied(result.options)
    asked = any(options.changes(name) for name in Questions.model_fields if name != "at_least")
    for sample in result.all_samples:
        sample.headline = _summary(sample)
        sample.coverage = sample.headline.coverage.estimate if sample.headline.coverage else None
        if "forecast" not in options.parts:
            sample.forecast = None
            sample.notes = [note for note in sample.notes if note.part != "forecast"]
        if asked:
            keep_plan(sample, options, options.level)
    if options.budget is not None:
        forecasts = {sample.name: sample.forecast.fit for sample in result.samples if sample.forecast}
        result.budget = share_budget(forecasts, options.budget)
    extend_at_least(result)
    if are_libraries(result):
        # Nobody pools libraries, and the reader did not know the options that say they are.
        result.input.notes = [note for note in result.input.notes if note.code != "not_pooled"]
    if (pool := result.pooled) and pool.more_samples:
        many = len(result.samples) >= SAMPLES_TO_LEAD
        pool.headline.effort = "samples" if many or options.additional_samples else "items"


def keep_plan(sample: SampleResult, questions: Questions, level: float) -> None:
    """Store the answers in the forecast that they come from, unless this sample has none in that kind of effort."""
    holder = sample.forecast_in(questions.effort)
    if sample.forecast and holder and (questions.effort or holder.effort) in fits(sample):
        holder.plan = plan(sample, questions, level)


def _summary(sample: SampleResult) -> Summary:
    summary, forecast = Summary(), sample.forecast
    if forecast:
        summary.coverage, summary.doubling, summary.effort = forecast.coverage, forecast.doubling, forecast.effort
    # Without its low counts, or from a population that keeps changing, Chao's bound means nothing.
    if sample.diversity and not sample.withheld and not (forecast and forecast.uses_order):
        chao = next(iter(sample.diversity.richness.values()))
        summary.richness = chao and Interval.of(chao.estimate, chao.lower, chao.upper)
    return summary
