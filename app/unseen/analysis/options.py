"""The one options type of the page, the API, the command and the function. It loads no numerical library."""

import difflib
import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Annotated, Any, Literal, ParamSpec, TypeVar, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError, field_validator
from pydantic.fields import FieldInfo

from unseen.errors import InputError, LimitError
from unseen.limits import MAX_ADDITIONAL, Limits
from unseen.readers.options import Count, ReadOptions
from unseen.typed import days, listed, number, price, share, whole_number

Part = Literal["shape", "pitman_yor", "forecast", "diversity", "hierarchy", "turnover"]
Extra = Literal["variants", "robustness", "species_sampling"]
Effort = Literal["items", "samples", "days"]
Dissimilarity = Literal["bray_curtis", "jaccard", "morisita"]
WHOLE, NUMBER, SHARE, LISTED = map(BeforeValidator, (whole_number, number, share, listed))
Size = Annotated[int, Field(ge=0, le=MAX_ADDITIONAL), WHOLE]
Share = Annotated[float, Field(gt=0, lt=1), SHARE]
Price = Annotated[float, Field(ge=1e-30, le=1e30), BeforeValidator(price)]
Days = Annotated[float, Field(gt=0, le=1e6), BeforeValidator(days)]
Times = Annotated[int, Field(ge=1, le=100), WHOLE]
Noun = Annotated[str, Field(min_length=1, max_length=40)]
P = ParamSpec("P")
R = TypeVar("R")
MOST_FAULTS_NAMED = 5
SHARES = ("target_coverage", "at_coverage", "level", "tolerance", "discovery_threshold")
BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


class OptionError(InputError):
    """`faults` says of each option, by its name, what is wrong with it, in words fit to stand beside its field."""

    def __init__(self, faults: dict[str, str]) -> None:
        named = list(faults.items())[:MOST_FAULTS_NAMED]
        super().__init__(
            " ".join(f"{name}: {fault}" if name in Options.model_fields else fault for name, fault in named)
        )
        self.faults = faults

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return OptionError, (self.faults,)


def size(text: str) -> int:
    """A number of things as someone typed it."""
    try:
        return TypeAdapter(Size).validate_python(text)
    except ValidationError:
        raise InputError(f"{text[:40]!r} is not a count. Give a whole number, such as 2500 or 3 million.") from None


def option(title: str, description: str, default: Any = None, **bounds: Any) -> Any:
    """`title` is its label in a form."""
    return Field(default=default, title=title, description=description, **bounds)


class Questions(BaseModel):
    """What to ask the planner."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    further: Size | None = option("Further effort", "Plan for this much further effort.")
    target_coverage: Share | None = option("Coverage to reach", "Plan to reach this coverage.")
    target_new: Size | None = option("New categories to find", "Plan to find this many new categories.")
    population: Size | None = option("Size of the population", "Items known to exist, those sampled included.")
    cost_per_item: Price | None = option("Cost of one more", "What one more item, sampling unit or day costs.")
    value_per_discovery: Price | None = option("Value of a discovery", "What one new category is worth.")
    at_least: Annotated[list[Times], LISTED] = option(
        "Seen at least", "Also forecast the categories that will have been seen at least this many times.", []
    )
    effort: Effort | None = option(
        "Effort counted in",
        "What the plan counts: items; samples, for a pool or sampling units; or days, for dated records. "
        "By default items, or the units of incidence data.",
    )


class Options(ReadOptions, Questions):
    additional: Annotated[list[Size], LISTED] = option(
        "Further sizes",
        "Further items, or units of incidence data, to predict for. By default 1, 4, 9 and 99 times the sample.",
        [],
    )
    additional_samples: Annotated[list[Size], LISTED] = option(
        "Further samples", "Several samples: numbers of further samples like them to predict for.", []
    )
    additional_days: Annotated[list[Days], LISTED] = option(
        "Further days", "Dated records: numbers of days ahead to predict for.", []
    )
    budget: Size | None = option("Budget", "Several samples: further items to share among them for most discoveries.")
    parts: Annotated[list[Part], LISTED] = option("Parts", "The parts to compute.", list(get_args(Part)))
    extras: Annotated[list[Extra], LISTED] = option(
        "Extras", "Slower additions: the tree's variants, its robustness check, and species sampling in full.", []
    )
    level: Annotated[float, SHARE] = option(
        "Level of intervals", "The level of every interval.", 0.95, ge=0.5, le=0.999
    )
    seed: int = option("Seed", "Seed of every simulation.", 0, ge=0, lt=2**63)
    min_count: Count | None = option("Minimum count", "Treat lower counts as not recorded. By default, detected.")
    items_name: Noun | None = option("Name for items", "Your plural for items, such as 'reads'.")
    categories_name: Noun | None = option("Name for categories", "Your plural for categories, such as 'OTUs'.")
    samples_name: Noun | None = option(
        "Name for samples", "Your plural for samples or sampling units, such as 'plots'."
    )

    shape_for: list[str] = option("Samples in full", "Past 20 samples: those to analyse in full, by name.", [])
    compare_to: str | None = option("Compare with", "The sample that the others are compared with.")
    group_by: str | None = option("Group by", "The metadata column that names each sample's group.")
    within: str | None = option(
        "Within", "The metadata column of blocks or subjects, within which groups are compared."
    )
    depth: Count | None = option("Depth", "Compare samples at this many items each.")
    at_coverage: Share | None = option("At coverage", "Compare samples at this coverage.")
    dissimilarity: Dissimilarity | None = option(
        "Dissimilarity", "The measure of turnover between samples. By default Bray-Curtis."
    )

    realizations: Annotated[int, WHOLE] = option("Realizations", "Realizations of each model of shape.", 100, ge=2)
    tolerance: Annotated[float, SHARE] = option(
        "Tolerance", "How far a kept tree's categories may be from k.", 0.01, ge=0, le=1
    )
    split_beta: Annotated[float, NUMBER] = option(
        "Evenness of splits", "Variants: splits follow Beta(a, a), with this a.", 2.0, ge=0.1, le=1e6
    )
    split_ways: int = option("Children of a split", "Variants: children of a split in the j-way tree.", 3, ge=2, le=16)
    split_bias: Annotated[float, NUMBER] = option(
        "Bias of splits",
        "Variants: a leaf splits with chance proportional to its share to this power.",
        0.5,
        ge=0,
        le=2,
    )
    rare_threshold: Annotated[int, WHOLE] = option(
        "Rare up to", "Species sampling: a category seen at most this often is rare.", 3, ge=1, le=1000
    )
    discovery_threshold: Share | None = option(
        "Least chance of a discovery", "Species sampling: the least chance of a new category worth drawing for."
    )

    @field_validator("label_columns", "count_columns", "roles", "shape_for", mode="before")
    @classmethod
    def _names(cls, value: object) -> object:
        """One name stands for a list of one. It is never split, since a name may hold a comma."""
        names = [value] if isinstance(value, str | int) else value
        return [cls._name(name) for name in names] if isinstance(names, list | tuple) else names

    @field_validator("sample_column", "order_column", "compare_to", "group_by", "within", mode="before")
    @classmethod
    def _name(cls, value: object) -> object:
        """Columns have numbers, and samples are often named by them."""
        return str(value) if type(value) is int else value

    def changes(self, name: str) -> bool:
        """Whether an option is other than its default."""
        return bool(getattr(self, name) != Options.model_fields[name].default)


def parse_options(given: Mapping[str, Any]) -> Options:
    """None leaves an option at its default."""
    try:
        return Options.model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        raise OptionError(_faults(error.errors())) from None


def known_keywords(function: Callable[P, R]) -> Callable[P, R]:
    """An unknown keyword is refused as any bad option is. Editors and type checkers still see the signature."""
    known = inspect.signature(function).parameters

    @wraps(function)
    def checked(*args: P.args, **keywords: P.kwargs) -> R:
        if unknown := next((name for name in keywords if name not in known), None):
            raise InputError(f"{function.__name__}() has no option {unknown!r}. {_remedy(unknown, known)}")
        return function(*args, **keywords)

    return checked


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
        ("numbers of further samples", len(options.additional_samples), "max_additional_sizes"),
        ("numbers of days", len(options.additional_days), "max_additional_sizes"),
        ("numbers of times seen", len(options.at_least), "max_additional_sizes"),
    ):
        if asked > (limit := getattr(limits, setting)):
            raise LimitError(f"{asked:,} {what} are more than the limit of {limit:,} ({setting}). Ask for fewer.")


def describe(faults: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's complaints as sentences."""
    return OptionError(_faults(faults)).detail


def _faults(faults: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    found: dict[str, str] = {}
    for fault in faults:
        name = str(fault["loc"][0])[:80] if fault["loc"] else "options"
        found.setdefault(name, _fault(name, fault))
    return found


def _fault(name: str, fault: Mapping[str, Any]) -> str:
    kind, given, known = fault["type"], str(fault.get("input"))[:40], fault.get("ctx", {})
    if kind == "extra_forbidden":
        return f"There is no option {name!r}. {_remedy(name, Options.model_fields)}"
    words = _complaint(kind, given, known, name in SHARES) or fault["msg"]
    return f"{words}." if name in Options.model_fields else f"{name}: {words}."


def _remedy(unknown: str, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(unknown, list(known), n=1)
    return f"Did you mean {near[0]!r}?" if near else "Remove it."


def _complaint(kind: str, given: str, known: Mapping[str, Any], is_share: bool) -> str | None:
    if bound := next((bound for bound in BOUNDS if bound in known), None):
        return f"It must be {BOUNDS[bound]} " + (f"{known[bound] * 100:g}%" if is_share else f"{known[bound]:,.10g}")
    if kind == "value_error":
        return str(known["error"])
    if kind == "literal_error":
        return f"{given!r} is not one of {known['expected']}"
    if kind == "string_too_long":
        return f"It may have at most {known['max_length']} characters"
    wanted = {
        "int": "a whole number, such as 2500",
        "float": "a share, such as 95%" if is_share else "a number, such as 0.25",
        "finite": "a number, such as 0.25",
        "bool": "true or false",
        "string": "some text",
        "list": "a list",
    }.get(kind.partition("_")[0])
    return wanted and f"{given!r} was not understood. Give {wanted}"
