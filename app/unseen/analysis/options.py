"""The one options type of the page, the API, the command and the function. It loads no numerical library."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from unseen.analysis.typed import listed, share, whole_number
from unseen.errors import InputError, LimitError
from unseen.limits import MAX_ADDITIONAL, MAX_ITEMS, Limits
from unseen.readers.options import ReadOptions

Part = Literal["shape", "pitman_yor", "forecast", "diversity", "hierarchy"]
Extra = Literal["variants", "robustness", "species_sampling"]
Size = Annotated[int, Field(ge=0, le=MAX_ADDITIONAL), BeforeValidator(whole_number)]
Share = Annotated[float, Field(gt=0, lt=1), BeforeValidator(share)]
Price = Annotated[float, Field(ge=1e-30, le=1e30)]
MOST_FAULTS_NAMED = 5
LISTED = BeforeValidator(listed)
Noun = Annotated[str, Field(min_length=1, max_length=40)]


def size(text: str) -> int:
    """A number of things as someone typed it."""
    try:
        return TypeAdapter(Size).validate_python(text)
    except ValidationError:
        raise InputError(f"{text[:40]!r} is not a count. Give a whole number, such as 2500 or 3 million.") from None


class Questions(BaseModel):
    """What to ask the planner."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    further: Size | None = Field(default=None, description="Plan for this many further items.")
    target_coverage: Share | None = Field(default=None, description="Plan to reach this coverage.")
    target_new: Size | None = Field(default=None, description="Plan to find this many new categories.")
    population: Size | None = Field(default=None, description="Items known to exist, those sampled included.")
    cost_per_item: Price | None = Field(default=None, description="What one more item costs.")
    value_per_discovery: Price | None = Field(default=None, description="What one new category is worth.")


class Options(ReadOptions, Questions):
    additional: Annotated[list[Size], LISTED] = Field(
        default=[], description="Further sample sizes to predict for. By default 1, 4, 9 and 99 times the sample."
    )
    parts: Annotated[list[Part], LISTED] = Field(default=list(get_args(Part)), description="The parts to compute.")
    extras: Annotated[list[Extra], LISTED] = Field(
        default=[],
        description="Slower additions: the tree's variants, its robustness check, and species sampling in full.",
    )
    realizations: int = Field(default=100, ge=2, description="Realizations of each model of shape.")
    tolerance: float = Field(default=0.01, ge=0, le=1, description="How far a kept tree's categories may be from k.")
    level: float = Field(default=0.95, ge=0.5, le=0.999, description="The level of every interval.")
    seed: int = Field(default=0, ge=0, lt=2**63, description="Seed of every simulation.")
    min_count: int | None = Field(
        default=None, ge=1, le=MAX_ITEMS, description="Treat lower counts as not recorded. By default, detected."
    )
    shape_for: list[str] = Field(default=[], description="Past 20 samples: those to analyse in full, by name.")
    compare_to: str | None = Field(default=None, description="The sample that the others are compared with.")
    items_name: Noun | None = Field(default=None, description="Your plural for items, such as 'reads'.")
    categories_name: Noun | None = Field(default=None, description="Your plural for categories, such as 'OTUs'.")
    split_beta: float = Field(
        default=2.0, ge=0.1, le=1e6, description="Variants: splits follow Beta(a, a), with this a."
    )
    split_ways: int = Field(default=3, ge=2, le=16, description="Variants: children of a split in the j-way tree.")
    split_bias: float = Field(
        default=0.5,
        ge=0,
        le=2,
        description="Variants: a leaf splits with chance proportional to its share to this power.",
    )
    rare_threshold: int = Field(
        default=3, ge=1, le=1000, description="Species sampling: a category seen at most this often is rare."
    )
    discovery_threshold: float | None = Field(
        default=None, gt=0, lt=1, description="Species sampling: the least chance of a new category worth drawing for."
    )


def parse_options(given: Mapping[str, Any]) -> Options:
    """None leaves an option at its default."""
    try:
        return Options.model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        raise InputError(describe(error.errors()[:MOST_FAULTS_NAMED])) from None


def kinds_of(field: FieldInfo) -> list[Any]:
    """A field's type, and the types that it is a union or a list of."""
    return [field.annotation, *get_args(field.annotation)]


def choices_of(field: FieldInfo) -> list[str]:
    """The words that a field takes, where it takes only a few."""
    return [choice for kind in kinds_of(field) if get_origin(kind) is Literal for choice in get_args(kind)]


def check_limits(options: Options, limits: Limits) -> None:
    for what, asked, setting in (
        ("realizations", options.realizations, "max_realizations"),
        ("further sizes", len(options.additional), "max_additional_sizes"),
    ):
        if asked > (limit := getattr(limits, setting)):
            raise LimitError(f"{asked:,} {what} are more than the limit of {limit:,} ({setting}). Ask for fewer.")


def describe(faults: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's complaints as sentences."""
    sentences = []
    for fault in faults:
        name = ".".join(map(str, fault["loc"]))[:80]
        if fault["type"] == "extra_forbidden":
            near = difflib.get_close_matches(name, Options.model_fields, n=1)
            sentences.append(
                f"There is no option {name!r}. " + (f"Did you mean {near[0]!r}?" if near else "Remove it.")
            )
        elif fault["type"] in ("int_parsing", "float_parsing"):
            kind = "a whole number, such as 2500" if fault["type"] == "int_parsing" else "a plain number, such as 0.25"
            sentences.append(f"{name}: {str(fault['input'])[:40]!r} was not understood. Give {kind}.")
        else:
            sentences.append(f"{name or 'Options'}: {fault['msg']}.")
    return " ".join(sentences)
