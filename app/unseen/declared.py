"""How an option is declared. Its field, flag, documented keyword and refusals all follow from that."""

from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from pydantic import BeforeValidator, Field
from pydantic.fields import FieldInfo

PartName = Literal["shape", "pitman_yor", "forecast", "diversity", "hierarchy", "turnover"]
Extra = Literal["variants", "robustness", "species_sampling"]
# What an input may have, and an option or a part may need. `analysis.needs` finds and words each.
Need = Literal["counts", "samples", "rows", "pool", "matched", "dates", "paths"]


class Use(NamedTuple):
    needs: tuple[Need, ...] = ()
    # The part or the extra that alone reads it, and so is turned on by it.
    turns_on: PartName | Extra | None = None
    # Where the Options tab offers it. Others stand beside what they change.
    form: Literal["main", "more"] | None = None


def option(
    title: str,
    description: str,
    default: Any = None,
    *,
    needs: tuple[Need, ...] = (),
    turns_on: PartName | Extra | None = None,
    form: Literal["main", "more"] | None = None,
    **bounds: Any,
) -> Any:
    """`title` is its label in a form."""
    field = Field(default=default, title=title, description=description, **bounds)
    field.metadata.append(Use(needs, turns_on, form))
    return field


def use_of(field: FieldInfo) -> Use:
    return next((each for each in field.metadata if isinstance(each, Use)), Use())


def kinds_of(field: FieldInfo) -> list[Any]:
    """A field's type, and the types that it is a union or a list of."""
    return [field.annotation, *get_args(field.annotation)]


def choices_of(field: FieldInfo) -> list[str]:
    """The words that a field takes, where it takes only a few."""
    return [choice for kind in kinds_of(field) if get_origin(kind) is Literal for choice in get_args(kind)]


def takes_several(field: FieldInfo) -> bool:
    return any(get_origin(kind) is list for kind in kinds_of(field))


def _name(value: object) -> object:
    """Columns have numbers, and samples are often named by them."""
    return str(value) if type(value) is int else value


def names(value: object) -> object:
    """One name stands for a list of one. It is never split, since a name may hold a comma."""
    given = [value] if isinstance(value, str | int) else value
    return [_name(name) for name in given if name != ""] if isinstance(given, list | tuple) else given


Name = Annotated[str | None, BeforeValidator(_name)]
Names = Annotated[list[str], BeforeValidator(names)]
