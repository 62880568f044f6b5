"""From input to tasks, and from their outcomes to a result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from unseen import __version__
from unseen.analysis.context import Context
from unseen.analysis.forecast.cautions import caution
from unseen.analysis.options import Options, check_limits
from unseen.analysis.results import Result, SampleResult
from unseen.analysis.tasks import Answer, Failure, Outcome, Place, Step, Task
from unseen.errors import InputError
from unseen.limits import Limits
from unseen.readers.dataset import Dataset, Note, Sample, Source
from unseen.readers.read import read, read_values
from unseen.stats.diversity.coverage import sample_coverage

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


def prepare(source: object, options: Options, limits: Limits) -> Work:
    """Read a `Source`, or counts in memory, and list what remains to be done."""
    check_limits(options, limits)
    dataset = read(source, options, limits) if isinstance(source, Source) else read_values(source, options, limits)
    _check_names(dataset, options)
    result = Result(version=__version__, options=options, input=dataset.account, samples=[])
    context = Context(options, result.items, result.categories)
    steps = list(_overall_steps(dataset, context))
    many = len(dataset.samples) > MOST_SAMPLES_IN_FULL
    for position, sample in enumerate([*dataset.samples, *filter(None, [dataset.pooled])]):
        is_pool = position == len(dataset.samples)
        own = replace(context, brief=many and not is_pool and sample.name not in options.shape_for, notes=[])
        if is_pool:
            result.pooled = _summarise(sample, own)
        else:
            result.samples.append(_summarise(sample, own))
        steps += _sample_steps(sample, position, own)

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
            outcome = [Answer(None, [Note(code="part_failed", message=outcome.reason)])] * len(places)
        for place, answer in zip(places, outcome, strict=True):
            holder = result if place.sample is None else samples[place.sample]
            setattr(holder, place.part, answer.value)
            holder.notes += [note.model_copy(update={"part": place.part}) for note in answer.notes]
    return result


def analyse_here(source: object, options: Options) -> Result:
    """Run every task in this process, within the limits that the environment sets."""
    work = prepare(source, options, Limits())
    # The matrices are small: more threads gain nothing, and on a busy machine they make it several times slower.
    with threadpool_limits(1, "blas"):
        return assemble(work.draft, [task() for task in work.tasks])


def warm_up() -> Result:
    """Import and exercise each method, so that a worker's first user does not wait for that."""
    rows = "".join(f"{index % 3}/{index % 2}/c{index},{60 // index},{index % 4}\n" for index in range(1, 41))
    return analyse_here(Source(f"species,north,south\n{rows}".encode(), "warm.csv"), Options(realizations=4))


def _check_names(dataset: Dataset, options: Options) -> None:
    names = {sample.name for sample in dataset.samples}
    for name in [*options.shape_for, *filter(None, [options.compare_to])]:
        if name not in names:
            known = ", ".join(repr(sample.name) for sample in dataset.samples[:5])
            raise InputError(f"No sample is called {name!r}. Give a name as it stands in the input, such as {known}.")


def _summarise(sample: Sample, context: Context) -> SampleResult:
    table, coverage = sample.table, None
    if table.n == 0:
        context.note("empty_sample", f"This sample has no {context.items}, so nothing can be estimated from it.")
    elif sample.units is not None or not caution(sample, context):
        coverage = sample_coverage(table, sample.units)
    if sample.units is not None and set(context.options.parts) & set(SAMPLE_PARTS) - set(INCIDENCE_PARTS):
        context.note(
            "incidence",
            "These are presences in sampling units, so the forecast is Chao's extrapolation by units. "
            "The models that need counts of individuals are left out.",
        )
    return SampleResult(
        name=sample.name,
        n=table.n,
        k=table.k,
        singletons=table.seen(1),
        doubletons=table.seen(2),
        units=sample.units,
        coverage=coverage,
        frequencies=table.pairs(),
        brief=context.brief,
        notes=context.notes,
    )


def _sample_steps(sample: Sample, position: int, context: Context) -> Iterator[Step]:
    for part in SAMPLE_PARTS if sample.units is None else INCIDENCE_PARTS:
        if part in context.options.parts and sample.table.n > 0:
            # Only the forecast reads a log's order, which is as long as the log.
            yield Step(Place(part, position), sample if part == "forecast" else replace(sample, arrivals=None), context)


def _overall_steps(dataset: Dataset, context: Context) -> Iterator[Step]:
    if len(dataset.samples) > 1 and "diversity" in context.options.parts:
        yield Step(Place("comparison"), [replace(sample, arrivals=None) for sample in dataset.samples], context)
    if dataset.lineages and "hierarchy" in context.options.parts:
        yield Step(Place("hierarchy"), dataset.lineages, context)
