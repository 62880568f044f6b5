"""From input to tasks, and from their outcomes to a result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from unseen import __version__
from unseen.analysis.context import Context
from unseen.analysis.forecast.cautions import caution
from unseen.analysis.options import Options, check_limits
from unseen.analysis.results import Result, SampleResult, Summary
from unseen.analysis.tasks import Answer, Failure, Outcome, Place, Step, Task
from unseen.data import CountTable, Sample
from unseen.errors import InputError
from unseen.limits import Limits
from unseen.readers.inputs import Inputs, Source
from unseen.readers.read import read
from unseen.results import Interval, Note

# The slowest comes first, so that workers finish together.
SAMPLE_PARTS = ("shape", "forecast", "diversity", "pitman_yor")
INCIDENCE_PARTS = ("diversity",)
MOST_SAMPLES_IN_FULL = 20
BRIEF_STEPS_PER_TASK = 24


@dataclass(frozen=True)
class Draft:
    """A result without its parts, and where the answers of each task belong in it."""

    result: Result
    places: list[list[Place]]


@dataclass(frozen=True)
class Work:
    draft: Draft
    tasks: list[Task]


def prepare(inputs: Inputs, options: Options, limits: Limits) -> Work:
    """Read the input, and list what remains to be done."""
    check_limits(options, limits)
    table, account = read(inputs, options, limits)
    samples, pool = table.each_sample(), table.pooled()
    _check_names(samples, options)
    result = Result(version=__version__, options=options, input=account, samples=[], metadata=_metadata(table))
    context = Context(options, result.items, result.categories, sequences=table.sequences)
    steps: list[Step] = []
    for position, sample in enumerate([*samples, *filter(None, [pool])]):
        many = len(samples) > MOST_SAMPLES_IN_FULL and sample is not pool
        own = replace(context, brief=many and sample.name not in options.shape_for, notes=[])
        if sample is pool:
            result.pooled = _summarise(sample, own)
        else:
            result.samples.append(_summarise(sample, own))
        steps += _sample_steps(sample, position, own)
    steps[:0] = _overall_steps(table, replace(context, withheld=result.all_samples[-1].withheld))

    brief = [step for step in steps if step.context.brief]
    tasks = [Task([step]) for step in steps if not step.context.brief]
    tasks += [Task(brief[start : start + BRIEF_STEPS_PER_TASK]) for start in range(0, len(brief), BRIEF_STEPS_PER_TASK)]
    return Work(Draft(result, [[step.place for step in task.steps] for task in tasks]), tasks)


def assemble(draft: Draft, outcomes: Sequence[Outcome | Failure]) -> Result:
    """Put the outcomes, given in the order of the tasks, in their places."""
    result = draft.result.model_copy(deep=True)
    samples = result.all_samples
    for places, outcome in zip(draft.places, outcomes, strict=True):
        if isinstance(outcome, Failure):
            outcome = [Answer(None, [Note(code="part_failed", values={"reason": outcome.reason})])] * len(places)
        for place, answer in zip(places, outcome, strict=True):
            holder = result if place.sample is None else samples[place.sample]
            setattr(holder, place.part, answer.value)
            holder.notes += [note.model_copy(update={"part": place.part}) for note in answer.notes]
    for sample in samples:
        _decide(sample, result.options)
    return result


def analyse_here(inputs: Inputs, options: Options) -> Result:
    """Run every task in this process, within the limits that the environment sets."""
    work = prepare(inputs, options, Limits())
    # The matrices are small: more threads gain nothing, and on a busy machine they make it several times slower.
    with threadpool_limits(1, "blas"):
        return assemble(work.draft, [task() for task in work.tasks])


def warm_up() -> Result:
    """Import and exercise each method, so that a worker's first user does not wait for that."""
    rows = "".join(f"{index % 3}/{index % 2}/c{index},{60 // index},{index % 4}\n" for index in range(1, 41))
    source = Source(f"species,north,south\n{rows}".encode(), "warm.csv")
    return analyse_here(Inputs(source), Options(realizations=4))


def _check_names(samples: list[Sample], options: Options) -> None:
    names = {sample.name for sample in samples}
    for name in [*options.shape_for, *filter(None, [options.compare_to])]:
        if name not in names:
            known = ", ".join(repr(sample.name) for sample in samples[:5])
            raise InputError(f"No sample is called {name!r}. Give a name as it stands in the input, such as {known}.")


def _metadata(table: CountTable) -> dict[str, dict[str, str]]:
    rows = enumerate(table.samples) if table.metadata else ()
    return {
        name: {column: value for column, values in table.metadata.items() if (value := values[row]) is not None}
        for row, name in rows
    }


def _summarise(sample: Sample, context: Context) -> SampleResult:
    table = sample.table
    if table.n == 0:
        context.note("empty_sample")
    elif sample.units is None:
        context.withheld = caution(sample, context)
    elif set(context.options.parts) & set(SAMPLE_PARTS) - set(INCIDENCE_PARTS):
        context.note("incidence")
    return SampleResult(
        name=sample.name,
        n=table.n,
        k=table.k,
        singletons=table.seen(1),
        doubletons=table.seen(2),
        units=sample.units,
        withheld=context.withheld,
        frequencies=table.pairs(),
        brief=context.brief,
        notes=context.notes,
    )


def _decide(sample: SampleResult, options: Options) -> None:
    """Choose the numbers that are the answers."""
    forecast, headline = sample.forecast, Summary()
    if forecast:
        curve = forecast.curve
        ends = {end: np.interp(forecast.fit.n, curve.additional, values) for end, values in curve.new_categories}
        headline.doubling = Interval(**ends)
        headline.coverage = None if sample.withheld else forecast.coverage
    elif sample.units and sample.diversity:
        headline.coverage = sample.diversity.coverage
        doubled = (each.new_categories for each in sample.diversity.predictions if each.additional == sample.units)
        headline.doubling = next(doubled, None)
    if sample.diversity and not sample.withheld:
        chao = next(iter(sample.diversity.richness.values()))
        headline.richness = chao and Interval.of(chao.estimate, chao.lower, chao.upper)
    sample.headline, sample.coverage = headline, headline.coverage.estimate if headline.coverage else None
    if "forecast" not in options.parts:
        sample.forecast = None


def _sample_steps(sample: Sample, position: int, context: Context) -> Iterator[Step]:
    for part in SAMPLE_PARTS if sample.units is None else INCIDENCE_PARTS:
        # The forecast is always made, since the sample's coverage is its.
        if (part in context.options.parts or part == "forecast") and sample.table.n > 0:
            subject = sample if part == "forecast" else replace(sample, timeline=None, by_unit=None)
            yield Step(Place(part, position), subject, context)


def _overall_steps(table: CountTable, context: Context) -> Iterator[Step]:
    if len(table.samples) > 1 and not table.incidence and "diversity" in context.options.parts:
        yield Step(Place("comparison"), replace(table, labels=None, taxonomy=None, timeline=None), context)
    if table.taxonomy and "hierarchy" in context.options.parts:
        yield Step(Place("hierarchy"), replace(table, labels=None), context)
