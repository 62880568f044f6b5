"""The table of rules by which readings are scored.

A rule has a name, a reason, the step of the choice that it speaks to, and a weight. It gives its weight, or a share
of it, to each candidate that it holds for. A candidate wins clearly when it is a whole point ahead of the next.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from unseen.readers.profile import ColumnProfile, TableProfile
from unseen.readers.reading import Reading

Step = Literal["numbers", "list", "pair", "counts", "labels", "sample", "orientation"]
Test = TypeVar("Test", bound=Callable[[TableProfile, Any], object])
# Beside a column called 'reads', this many others may be measurements. More are samples or species.
MAX_MEASUREMENTS = 4
# Values repeat, for a rule's purposes, when this share of them were seen before.
REPEATING = 0.2


@dataclass(frozen=True)
class Rule:
    name: str
    step: Step
    weight: float
    holds: Callable[[TableProfile, Any], Any]


RULES: list[Rule] = []


def rule(step: Step, weight: float) -> Callable[[Test], Test]:
    def enter(test: Test) -> Test:
        RULES.append(Rule(test.__name__, step, weight, test))
        return test

    return enter


def score(step: Step, table: TableProfile, candidate: Reading | ColumnProfile) -> float:
    return sum(each.weight * float(each.holds(table, candidate)) for each in RULES if each.step == step)
