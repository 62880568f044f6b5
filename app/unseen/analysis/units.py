"""Holding the units that were typed against what the data count. Each is understood or refused."""

from collections.abc import Mapping
from typing import Any, TypeVar

from unseen.analysis.options import Effort, OptionError, Questions
from unseen.rounding import singular
from unseen.typed import DAYS_IN, Typed, in_days

Asked = TypeVar("Asked", bound=Questions)
# The questions that are put in the plan's effort, and mean something else in another.
IN_EFFORT = ("further", "population", "cost_per_item")
# What people call each kind of thing. The first word always fits, and the others where the data give no name.
USUAL_WORDS = {
    "items": "item read pair sequence word token individual specimen record row line observation entry event order",
    "samples": "sample unit plot site quadrat trap transect core patient",
    "days": "day",
    "categories": "category species otu asv taxon molecule type label clonotype",
}
UNNAMED = ("items", "samples", "sampling units", "categories")
# What the other options count, unless it is the default effort.
COUNTED = {"target_new": "categories", "value_per_discovery": "categories", "additional_samples": "samples"}


def understood(given: Asked, efforts: Mapping[Effort, str], categories: str) -> Asked:
    """With plain numbers, and with the effort that their units name.

    `efforts` has the plural of each that these data can be counted in, the default first.
    """
    typed = {name: value for name, value in given if any(isinstance(each, Typed) for each in _each(value))}
    if not typed:
        return given
    default, plurals = next(iter(efforts)), {str(kind): noun for kind, noun in efforts.items()}
    plurals["categories"] = categories
    effort = given.effort or _named_effort(given, efforts, plurals)
    changes: dict[str, Any] = {"effort": given.effort or (None if effort == default else effort)}
    for name, value in typed.items():
        kind = effort if name in IN_EFFORT else COUNTED.get(name, default)
        plain = [_plain(name, each, kind, plurals) for each in _each(value)]
        changes[name] = plain if isinstance(value, list) else plain[0]
    cost, worth = (getattr(price, "currency", "") for price in (given.cost_per_item, given.value_per_discovery))
    if cost and worth and cost != worth:
        raise OptionError({"value_per_discovery": f"It is in {worth}, and the cost in {cost}. Give both in one."})
    return given.model_copy(update=changes)


def laid_over(stored: Questions, asked: Questions, efforts: Mapping[Effort, str], categories: str) -> Questions:
    """Later questions over those of the analysis. A number in one effort is never carried over to another."""
    default, given = next(iter(efforts)), {name: value for name, value in asked if value not in (None, [])}
    # Units that were typed say more than a menu that was left as it stood.
    has_unit = [getattr(given[name], "noun", "") for name in IN_EFFORT if name in given]
    given["effort"] = None if has_unit and all(has_unit) else asked.effort or stored.effort
    asked = understood(Questions(**given), efforts, categories)
    same = (asked.effort or default) == (stored.effort or default)
    kept = {name: getattr(stored, name) for name in Questions.model_fields if same or name not in IN_EFFORT}
    asked.effort = asked.effort or (stored.effort and default)
    return Questions(**kept | {name: getattr(asked, name) for name in given})


def _named_effort(given: Questions, efforts: Mapping[Effort, str], plurals: Mapping[str, str]) -> Effort:
    """The first that a unit names, or else the default. Beside any other, a bare number is refused."""
    default, asked = next(iter(efforts)), {name: getattr(given, name) for name in IN_EFFORT}
    typed = [value for value in asked.values() if isinstance(value, Typed)]
    effort = next((kind for value in typed for kind in efforts if _worth(value, kind, plurals)), default)
    for name, value in asked.items():
        if effort != default and value is not None and not getattr(value, "noun", ""):
            either = f"{efforts[default]} or in {efforts[effort]}"
            raise OptionError({name: f"This may be in {either}. Give its unit, or choose the effort."})
    return effort


def _each(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _plain(name: str, value: float, kind: str, plurals: Mapping[str, str]) -> float:
    """Where the data have nothing of this kind, another check refuses the option."""
    if not isinstance(value, Typed) or not value.noun or kind not in plurals:
        return value + 0
    if (worth := _worth(value, kind, plurals)) is not None and (isinstance(value, float) or not worth % 1):
        return value / worth if isinstance(value, float) else int(worth)
    if other := next((each for each in plurals if each != kind and _worth(value, each, plurals)), None):
        can_choose = name in IN_EFFORT and other != "categories"
        remedy = f"Set the effort to {other}." if can_choose else f"Another option takes {plurals[other]}."
    elif value.noun in DAYS_IN:
        remedy = "Days can be forecast only for records with dates."
    else:
        remedy = f"If those are your {plurals[kind]}, give the number alone."
    raise OptionError({name: f"This counts {plurals[kind]}, and {value.text[:60]!r} does not. {remedy}"})


def _worth(value: Typed, kind: str, plurals: Mapping[str, str]) -> float | None:
    """How many things of this kind the typed unit stands for. None if it is a unit of something else."""
    plural, usual, last = plurals[kind], USUAL_WORDS[kind].split(), value.noun.rpartition(" ")[2]
    if value.noun in DAYS_IN and plural == "days":
        return in_days(value.amount, value.noun)
    words = {singular(plural.lower()).split()[-1], *(usual if plural in UNNAMED else usual[:1])}
    return value.amount if {last, singular(last)} & words else None
