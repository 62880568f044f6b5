"""From input to short pure tasks, which may run in any process and order, and from their outcomes to a result."""

import logging
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from unseen import __version__
from unseen.analysis.composition import compositions
from unseen.analysis.context import Context
from unseen.analysis.decide import checked_options, decide
from unseen.analysis.forecast.filtered import caution, judged
from unseen.analysis.libraries import named_as_libraries
from unseen.analysis.needs import met_by
from unseen.analysis.options import Options, check_limits
from unseen.analysis.parts import part_named, sample_parts, table_parts
from unseen.analysis.results import Result, SampleResult
from unseen.data import CountTable, Sample
from unseen.garbage import collecting_seldom
from unseen.limits import Limits
from unseen.readers.account import Account
from unseen.readers.inputs import Inputs, Source
from unseen.readers.levels import check_spellings
from unseen.readers.read import read
from unseen.results import Model, Note

MOST_SAMPLES_IN_FULL = 20
BRIEF_SAMPLES_PER_TASK = 250

logger = logging.getLogger(__name__)
# For each subject of a task: the part, or None, and the notes on it.
Outcome = list[tuple[Model | None, list[Note]]]
# Told how many tasks are done, and of how many.
OnProgress = Callable[[int, int], None]


@dataclass(frozen=True)
class Failure:
    """Stands for the outcome of a task that met a fault, killed its worker or overran."""

    reason: str


@dataclass(frozen=True)
class Task:
    """One part of the whole table, of one sample, or of a batch of brief samples."""

    part: str
    subjects: Sequence[Sample | CountTable]
    contexts: Sequence[Context]

    @collecting_seldom()
    def compute(self) -> Outcome:
        contexts = [replace(context, notes=[]) for context in self.contexts]
        values = part_named(self.part).run(self.subjects, contexts)
        return [(value, context.notes) for value, context in zip(values, contexts, strict=True)]

    def __call__(self) -> Outcome | Failure:
        """For a server, where a fault in one part must not cost the visitor the rest."""
        try:
            return self.compute()
        except Exception as error:
            # An error's message may quote the user's data, so only its kind and place are logged.
            where = "".join(traceback.format_tb(error.__traceback__))
            logger.error("%s failed with %s\n%s", self.part, type(error).__name__, where)
            return Failure("it met a fault in Unseen")


@dataclass(frozen=True)
class Draft:
    """A result without its parts. For each task: its part, and its samples' positions, or None for the whole."""

    result: Result
    places: list[tuple[str, Sequence[int | None]]]


@dataclass(frozen=True)
class Work:
    draft: Draft
    tasks: list[Task]


@collecting_seldom()
def prepare(inputs: Inputs, options: Options, limits: Limits) -> Work:
    """Read the input, and list what remains to be done."""
    check_limits(options, limits)
    return _divide(*read(inputs, options, limits), options)


def _divide(table: CountTable, account: Account, options: Options) -> Work:
    samples, pool = table.each_sample(), table.pooled()
    result = _outline(table, samples, account, options)
    options, is_run = result.options.with_implied(), result.input.kind == "libraries"
    shared = Context(
        options, result.items, result.categories, result.units, sequences=table.sequences, libraries=is_run
    )
    shared = judged(table, samples, pool, shared)
    result.notes += shared.notes
    many = len(samples) > MOST_SAMPLES_IN_FULL
    contexts = [replace(shared, brief=many and sample.name not in options.shape_for, notes=[]) for sample in samples]
    result.samples = list(map(_summarise, samples, contexts))
    if pool:
        samples.append(pool)
        contexts.append(replace(shared, notes=[]))
        result.pooled = _summarise(pool, contexts[-1])

    work = Work(Draft(result, []), [])
    for whole in table_parts() if {"rows", "paths"} & {*result.input_has} or options.depth else ():
        if whole.check:
            whole.check(table, contexts[-1])
        if whole.applies(table, options):
            work.tasks.append(Task(whole.name, [whole.slimmed(table)], contexts[-1:]))
            work.draft.places.append((whole.name, [None]))
    for part in sample_parts():
        wanted = [at for at, sample in enumerate(samples) if sample.table.n and part.applies(sample, options)]
        for batch in _batches(wanted, contexts):
            work.tasks.append(
                Task(part.name, [part.slimmed(samples[at]) for at in batch], [contexts[at] for at in batch])
            )
            work.draft.places.append((part.name, batch))
    return work


def assemble(draft: Draft, outcomes: Sequence[Outcome | Failure]) -> Result:
    """Put the outcomes, given in the order of the tasks, in their places in the draft's result."""
    result = draft.result
    samples = result.all_samples
    for (part, places), outcome in zip(draft.places, outcomes, strict=True):
        if isinstance(outcome, Failure):
            outcome = [(None, [Note(code="part_failed", values={"reason": outcome.reason})])] * len(places)
        for place, (value, notes) in zip(places, outcome, strict=True):
            holder = result if place is None else samples[place]
            setattr(holder, part, value)
            holder.notes += [note.model_copy(update={"part": part}) for note in notes]
    decide(result)
    return result


@collecting_seldom()
def analyse_table(table: CountTable, account: Account, options: Options, progress: OnProgress | None = None) -> Result:
    """A fault raises: whoever called can see where."""
    work, outcomes = _divide(table, account, options), []
    # The matrices are small: more threads gain nothing, and on a busy machine they make it several times slower.
    with threadpool_limits(1, "blas"):
        for task in work.tasks:
            outcomes.append(task.compute())
            if progress:
                progress(len(outcomes), len(work.tasks))
    return assemble(work.draft, outcomes)


def warm_up() -> Result:
    """Import and exercise each method, so that a worker's first user does not wait for that."""
    rows = "".join(f"{index % 3}/{index % 2}/c{index},{60 // index},{index % 4}\n" for index in range(1, 41))
    source = Source(f"species,north,south\n{rows}".encode(), "warm.csv")
    return analyse_table(*read(Inputs(source), options := Options(realizations=4), Limits()), options)


def _outline(table: CountTable, samples: list[Sample], account: Account, options: Options) -> Result:
    """What is known before any part is made. Options that do not suit the data are refused."""
    # Checking a result would first build the types of every part, which takes as long as a small analysis.
    result = Result.model_construct(version=__version__, options=options, input=account, samples=[])
    result.metadata, result.sequences, result.input_has = _metadata(table), table.sequences, met_by(table)
    if options.kind is None and named_as_libraries(result, separate=len(samples) > 1 and not table.poolable):
        result.input = account.model_copy(update={"kind": "libraries"})
    result.options = options = checked_options(result, samples)
    check_spellings(
        table.metadata, [*options.factors, options.within or "", *options.adjust_for], options.merge_spellings
    )
    result.composition = compositions(table, options)
    return result


def _batches(positions: list[int], contexts: list[Context]) -> Iterator[list[int]]:
    yield from ([at] for at in positions if not contexts[at].brief)
    brief = [at for at in positions if contexts[at].brief]
    yield from (brief[start : start + BRIEF_SAMPLES_PER_TASK] for start in range(0, len(brief), BRIEF_SAMPLES_PER_TASK))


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
    else:
        caution(sample, context)
    return SampleResult.model_construct(
        name=sample.name,
        n=table.n + sample.wasted,
        k=table.k,
        singletons=table.seen(1),
        doubletons=table.seen(2),
        units=sample.units,
        withheld=context.withheld,
        frequencies=table.pairs(),
        brief=context.brief,
        notes=context.notes,
    )
