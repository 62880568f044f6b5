"""Holding the units that were typed against what the data count. Each is understood or refused."""

from collections.abc import Mapping
from typing import Any, TypeVar

from unseen.analysis.options import Effort, OptionError, Questions
from unseen.analysis.rounding import singular
from unseen.typed import DAYS_IN, Typed, in_days

Asked = TypeVar("Asked", bound=Questions)
# The questions that are put in the plan's effort, and mean something else in another.
IN_EFFORT = ("further", "population", "cost_per_item")
# The plurals that stand for ours, with what people call such things when the data do not name them.
USUAL_WORDS = {
    "items": "read pair sequence word token individual specimen record row line observation entry event order",
    "samples": "unit plot site quadrat trap transect core patient",
    "categories": "species otu asv taxon molecule type label clonotype",
}
USUAL_WORDS["sampling units"] = f"sample {USUAL_WORDS['samples']}"


def understood(given: Asked, efforts: Mapping[Effort, str], categories: str) -> Asked:
    """With plain numbers, and with the effort that their units name.

    `efforts` has the plural of each that these data can be counted in, the default first.
    """
    typed = {name: value for name, value in given if any(isinstance(each, Typed) for each in _each(value))}
    if not typed:
        return given
    default = next(iter(efforts))
    named = (kind for name in IN_EFFORT if name in typed for kind in efforts if _worth(typed[name], efforts[kind]))
    effort = given.effort or next(named, default)
    if not given.effort and effort != default:
        for name in IN_EFFORT:
            if (value := getattr(given, name)) is not None and not getattr(value, "noun", ""):
                either = f"{efforts[default]} or in {efforts[effort]}"
                raise OptionError({name: f"This may be in {either}. Give its unit, or choose the effort."})
    counted_in: dict[str, str | None] = dict.fromkeys(IN_EFFORT, efforts.get(effort))
    counted_in |= dict.fromkeys(("target_new", "value_per_discovery"), categories)
    counted_in["additional_samples"] = efforts.get("samples")
    changes: dict[str, Any] = {"effort": given.effort or (None if effort == default else effort)}
    for name, value in typed.items():
        plain = [_plain(name, each, counted_in.get(name, efforts[default]), efforts) for each in _each(value)]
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


def _each(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _plain(name: str, value: float, plural: str | None, efforts: Mapping[Effort, str]) -> float:
    """Where there is no `plural`, the option does not suit the data at all, which another check says."""
    if not isinstance(value, Typed) or not value.noun or plural is None:
        return value + 0
    if (worth := _worth(value, plural)) is not None and (isinstance(value, float) or not worth % 1):
        return value / worth if isinstance(value, float) else int(worth if value.noun in DAYS_IN else value)
    if value.noun in DAYS_IN and "days" not in efforts:
        remedy = "Days can be forecast only for records with dates."
    elif value.noun in DAYS_IN or any(_worth(value, other) for other in efforts.values()):
        other = "days" if value.noun in DAYS_IN else value.noun
        remedy = f"Plan in {other}, or give {plural}." if name in IN_EFFORT else f"Ask for further {other} instead."
    else:
        remedy = f"If those are your {plural}, give the number alone."
    raise OptionError({name: f"This counts {plural}, and {value.text[:60]!r} does not. {remedy}"})


def _worth(value: Typed, plural: str) -> float | None:
    """How many of these things the typed unit stands for. None if it is a unit of something else."""
    if not value.noun:
        return None
    if value.noun in DAYS_IN and plural == "days":
        return in_days(value.amount, value.noun)
    words = [singular(plural.lower()).split()[-1], *USUAL_WORDS.get(plural, "").split()]
    last = value.noun.split()[-1]
    return value.amount if last in words or singular(last) in words else None
