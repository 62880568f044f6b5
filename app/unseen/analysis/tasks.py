"""Short pure tasks, which may run in any process and in any order."""

import logging
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module

from unseen.analysis.context import Context
from unseen.results import Model, Note
from unseen.stats.table import NoEstimate

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Place:
    """Where in the result a part belongs: in a sample, by its position, or at the top."""

    part: str
    sample: int | None = None


@dataclass(frozen=True)
class Answer:
    value: Model | None
    notes: list[Note]


@dataclass(frozen=True)
class Failure:
    """Stands for the outcome of a task that killed its worker or overran."""

    reason: str


Outcome = list[Answer]


@dataclass(frozen=True)
class Step:
    """One part of one subject, computed by `run` in unseen.analysis.<part>.run."""

    place: Place
    subject: object
    context: Context

    def __call__(self) -> Answer:
        context, value = replace(self.context, notes=[]), None
        try:
            value = import_module(f"unseen.analysis.{self.place.part}.run").run(self.subject, context)
        except NoEstimate as reason:
            context.note("not_applicable", reason=str(reason))
        except Exception as error:
            # An error's message may quote the user's data, so only its kind and place are logged.
            where = "".join(traceback.format_tb(error.__traceback__))
            logger.error("%s failed with %s\n%s", self.place.part, type(error).__name__, where)
            context.note("part_failed", reason="it met a fault in Unseen")
        return Answer(value, context.notes)


@dataclass(frozen=True)
class Task:
    steps: Sequence[Step]

    def __call__(self) -> Outcome:
        return [step() for step in self.steps]
