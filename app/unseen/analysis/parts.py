"""The parts of an analysis: when each is made, and by which function."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from unseen.analysis import diversity, pitman_yor
from unseen.analysis.context import Context
from unseen.analysis.forecast import run as forecast
from unseen.analysis.needs import can_match, met_by
from unseen.analysis.options import Options
from unseen.analysis.shape import run as shape
from unseen.data import CountTable, Sample
from unseen.results import Model

BULKY = ("timeline", "by_unit", "labels", "taxonomy")
Subject = TypeVar("Subject", Sample, CountTable)
Batch = Callable[[Sequence[Subject], Sequence[Context]], Sequence[Model | None]]


@dataclass(frozen=True)
class Part(Generic[Subject]):
    # The result's field that it fills.
    name: str
    run: Batch[Subject]
    # Whether it is wanted, and can be made from this input.
    applies: Callable[[Subject, Options], object]
    # The bulky fields of the input that it reads. The others are not sent to its worker.
    reads: tuple[str, ...] = ()
    # Refuses the values of its options that do not suit the data, before any work is done.
    check: Callable[[Subject, Context], None] | None = None

    def slimmed(self, subject: Subject) -> Subject:
        unread: dict[str, Any] = {name: None for name in BULKY if name not in self.reads and hasattr(subject, name)}
        return replace(subject, **unread)


def singly(run: Callable[[Subject, Context], Model | None]) -> Batch[Subject]:
    def one(subject: Subject, context: Context) -> Model | None:
        with context.noting():
            return run(subject, context)
        return None

    return lambda subjects, contexts: list(map(one, subjects, contexts))


def sample_parts() -> list[Part[Sample]]:
    """The slowest comes first, so that workers finish together."""
    return [
        Part("shape", shape.run_batch, lambda sample, options: "shape" in options.parts and not sample.units),
        # Always made, since the sample's coverage is the forecast's.
        Part("forecast", forecast.run_batch, lambda sample, options: True, reads=("timeline", "by_unit")),
        Part(
            "more_samples",
            singly(forecast.more_of_pool),
            lambda sample, options: "forecast" in options.parts and sample.by_unit is not None and not sample.units,
            reads=("by_unit",),
        ),
        Part("diversity", diversity.run_batch, lambda sample, options: "diversity" in options.parts, ("by_unit",)),
        Part(
            "pitman_yor",
            pitman_yor.run_batch,
            lambda sample, options: "pitman_yor" in options.parts and not sample.units,
        ),
    ]


def table_parts() -> list[Part[CountTable]]:
    # One plain sample needs none of these, and should not wait for their imports.
    from unseen.analysis.hierarchy import run as hierarchy
    from unseen.analysis.study import comparison, groups, turnover

    return [
        Part("turnover", singly(turnover.run), _has_turnover, check=turnover.check),
        Part("groups", singly(groups.run), lambda table, options: options.factors or options.along, check=groups.check),
        Part(
            "comparison",
            singly(comparison.run),
            lambda table, options: "diversity" in options.parts and len(table.samples) > 1 and not table.incidence,
            check=comparison.check,
        ),
        Part(
            "hierarchy",
            singly(hierarchy.run),
            lambda table, options: "hierarchy" in options.parts and "paths" in met_by(table),
            reads=("timeline", "taxonomy"),
        ),
    ]


def part_named(name: str) -> Part[Any]:
    own = [part for part in sample_parts() if part.name == name]
    return own[0] if own else next(part for part in table_parts() if part.name == name)


def _has_turnover(table: CountTable, options: Options) -> bool:
    """Sampling units make one sample, so their turnover is given only with metadata, or on request."""
    asked = not table.incidence or bool(table.metadata) or options.dissimilarity is not None or options.changes("parts")
    return asked and "turnover" in options.parts and can_match(table)
