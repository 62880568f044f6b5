"""The parts of an analysis: what input each needs, and where it is computed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import Any, Generic, TypeVar

from unseen.analysis.context import Context
from unseen.analysis.options import Options
from unseen.data import CountTable, Sample
from unseen.results import Model
from unseen.stats.table import NoEstimate

Subject = TypeVar("Subject", Sample, CountTable)


@dataclass(frozen=True)
class Part(Generic[Subject]):
    """Computed by a function in `unseen.analysis.<package>.run`, into the result's field `name`."""

    name: str
    # Whether it is wanted, and can be made from this input.
    applies: Callable[[Subject, Options], object]
    # The bulky fields of the input that it reads. The others are not sent to its worker.
    needs: tuple[str, ...] = ()
    package: str = ""
    function: str = "run"

    @cached_property
    def module(self) -> ModuleType:
        return import_module(f"unseen.analysis.{self.package or self.name}.run")

    def slimmed(self, subject: Subject) -> Subject:
        unread: dict[str, Any] = {name: None for name in BULKY if name not in self.needs and hasattr(subject, name)}
        return replace(subject, **unread)

    def run(self, subjects: Sequence[Subject], contexts: Sequence[Context]) -> list[Model | None]:
        if self.function == "run" and hasattr(self.module, "run_batch"):
            return list(self.module.run_batch(subjects, contexts))
        return [self._one(subject, context) for subject, context in zip(subjects, contexts, strict=True)]

    def _one(self, subject: Subject, context: Context) -> Model | None:
        try:
            value: Model | None = getattr(self.module, self.function)(subject, context)
        except NoEstimate as reason:
            context.note("not_applicable", reason=str(reason))
            return None
        return value


def can_match(table: CountTable) -> bool:
    """Whether the rows are samples or sampling units whose categories can be matched."""
    return len(table.samples) > 1 and table.poolable and table.weights is None and table.units is None


def _has_turnover(table: CountTable, options: Options) -> bool:
    """Sampling units make one sample, so their turnover is given only with metadata, or on request."""
    asked = not table.incidence or bool(table.metadata) or options.dissimilarity is not None
    return asked and "turnover" in options.parts and can_match(table)


BULKY = ("timeline", "by_unit", "labels", "taxonomy")
# The slowest comes first, so that workers finish together.
SAMPLE_PARTS: list[Part[Sample]] = [
    Part("shape", lambda sample, options: "shape" in options.parts and not sample.units),
    # Always made, since the sample's coverage is the forecast's.
    Part("forecast", lambda sample, options: True, needs=("timeline", "by_unit")),
    Part(
        "more_samples",
        lambda sample, options: "forecast" in options.parts and sample.by_unit is not None and not sample.units,
        needs=("by_unit",),
        package="forecast",
        function="more_of_pool",
    ),
    Part("diversity", lambda sample, options: "diversity" in options.parts),
    Part("pitman_yor", lambda sample, options: "pitman_yor" in options.parts and not sample.units),
]
STUDY_PARTS: list[Part[CountTable]] = [
    Part("turnover", _has_turnover),
    Part("groups", lambda table, options: options.group_by is not None),
    Part(
        "comparison",
        lambda table, options: "diversity" in options.parts and len(table.samples) > 1 and not table.incidence,
    ),
    Part(
        "hierarchy",
        lambda table, options: "hierarchy" in options.parts and table.taxonomy,
        needs=("timeline", "taxonomy"),
    ),
]
PARTS: dict[str, Part[Any]] = {part.name: part for parts in (SAMPLE_PARTS, STUDY_PARTS) for part in parts}
