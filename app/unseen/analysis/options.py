"""The one options type of the page, the API, the command and the function. It loads no numerical library."""

import difflib
import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Annotated, Any, Literal, ParamSpec, Self, TypeVar, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    TypeAdapter,
    ValidationError,
    WrapValidator,
)

from unseen.declared import Extra, Name, Names, PartName, choices_of, names, option, use_of
from unseen.errors import InputError, LimitError
from unseen.limits import MAX_ADDITIONAL, Limits
from unseen.readers.options import Count, ReadOptions
from unseen.typed import as_typed, count_with_unit, days, listed, number, price_with_unit, share, whole_number

Effort = Literal["items", "samples", "days"]
Dissimilarity = Literal["bray_curtis", "bray_curtis_proportions", "jaccard", "morisita"]
WHOLE, NUMBER, SHARE, LISTED = map(BeforeValidator, (whole_number, number, share, listed))
# These keep a unit that was typed, until `units.understood` has held it against the data.
WITH_UNIT, AS_TYPED = WrapValidator(count_with_unit), PlainSerializer(as_typed)
Size = Annotated[int, Field(ge=0, le=MAX_ADDITIONAL), WITH_UNIT, AS_TYPED]
Share = Annotated[float, Field(gt=0, lt=1), SHARE]
Price = Annotated[float, Field(ge=1e-30, le=1e30), WrapValidator(price_with_unit), AS_TYPED]
Days = Annotated[float, Field(gt=0, le=1e6), BeforeValidator(days)]
Times = Annotated[int, Field(ge=1, le=100), WHOLE]
Noun = Annotated[str, Field(min_length=1, max_length=40)]
P = ParamSpec("P")
R = TypeVar("R")
PART_OF_EXTRA: dict[Extra, PartName] = {"variants": "shape", "robustness": "shape", "species_sampling": "pitman_yor"}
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
        return TypeAdapter(Annotated[int, Field(ge=0, le=MAX_ADDITIONAL), WHOLE]).validate_python(text)
    except ValidationError:
        raise InputError(f"{text[:40]!r} is not a count. Give a whole number, such as 2500 or 3 million.") from None


def _one_or_two(value: object) -> object:
    if not isinstance(columns := names(value), list):
        return value
    if len(columns) > 2 or (len(columns) == 2 and columns[0] == columns[1]):
        raise ValueError("Give one column, or two different ones to cross. Others can be adjusted for")
    return columns if len(columns) == 2 else next(iter(columns), None)


def _tuning(model: PartName | Extra, title: str, description: str, default: Any = None, **bounds: Any) -> Any:
    """A setting of one model of the counts."""
    return option(title, description, default, needs=("counts",), turns_on=model, form="more", **bounds)


class Questions(BaseModel):
    """What to ask the planner."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    further: Size | None = option("Further effort", "Plan for this much further effort.", turns_on="forecast")
    target_coverage: Share | None = option("Coverage to reach", "Plan to reach this coverage.", turns_on="forecast")
    target_new: Size | None = option(
        "New categories to find", "Plan to find this many new categories.", turns_on="forecast"
    )
    population: Size | None = option(
        "Size of the population", "Items known to exist, those sampled included.", turns_on="forecast"
    )
    cost_per_item: Price | None = option(
        "Cost of one more", "What one more item, sampling unit or day costs.", turns_on="forecast"
    )
    value_per_discovery: Price | None = option(
        "Value of a discovery", "What one new category is worth.", turns_on="forecast"
    )
    at_least: Annotated[list[Times], LISTED] = option(
        "Seen at least",
        "Also forecast the categories that will have been seen at least this many times, such as 2; 10.",
        [],
        turns_on="forecast",
        form="main",
    )
    effort: Effort | None = option(
        "Effort counted in",
        "What the plan counts: items; samples, for a pool or sampling units; or days, for dated records. "
        "By default items, or the units of incidence data.",
        turns_on="forecast",
    )


class Options(ReadOptions, Questions):
    items_name: Noun | None = option("Name for items", "Your plural for items, such as 'reads'.", form="main")
    categories_name: Noun | None = option(
        "Name for categories", "Your plural for categories, such as 'OTUs'.", form="main"
    )
    samples_name: Noun | None = option(
        "Name for samples", "Your plural for samples or sampling units, such as 'plots'.", needs=("rows",), form="main"
    )
    level: Annotated[float, SHARE] = option(
        "Level of intervals", "The level of every interval.", 0.95, form="main", ge=0.5, le=0.999
    )
    additional: Annotated[list[Size], LISTED] = option(
        "Further sizes",
        "Further items, or units of presence data, to forecast for, such as 500; 2 million. "
        "By default 1, 4, 9 and 99 times the sample.",
        [],
        form="main",
    )
    additional_samples: Annotated[list[Size], LISTED] = option(
        "Further samples",
        "Numbers of further samples like these to forecast for, such as 10; 50.",
        [],
        needs=("pool",),
        turns_on="forecast",
        form="main",
    )
    additional_days: Annotated[list[Days], LISTED] = option(
        "Further days",
        "Times ahead to forecast dated records for, such as 28; 1 year.",
        [],
        needs=("dates",),
        turns_on="forecast",
        form="main",
    )
    budget: Size | None = option(
        "Budget",
        "Further items to share among the samples for most discoveries.",
        needs=("samples",),
        turns_on="forecast",
        form="main",
    )
    min_count: Count | None = option(
        "Minimum count",
        "The lowest count that was kept: 1 if nothing was removed, 2 if only singletons were or they are distrusted, "
        "and 3 or more after a higher cut-off or any other filter.",
        form="main",
    )
    parts: Annotated[list[PartName], LISTED] = option(
        "Parts", "The parts to compute. By default, all that the input allows.", list(get_args(PartName))
    )
    extras: Annotated[list[Extra], LISTED] = option(
        "Slower additions",
        "Other trees, the tree's robustness check, and species sampling in full.",
        [],
        needs=("counts",),
        form="main",
    )
    seed: int = option("Seed", "Seed of every simulation.", 0, form="more", ge=0, lt=2**63)

    shape_for: Names = option(
        "Samples in full", "Past 20 samples: those to analyse in full, by name.", [], needs=("samples",)
    )
    compare_to: Name = option(
        "Compare with", "The sample that the others are compared with.", needs=("samples",), turns_on="diversity"
    )
    group_by: Annotated[str | list[str] | None, BeforeValidator(_one_or_two)] = option(
        "Group by", "The metadata column that names each sample's group, or two columns to cross.", needs=("rows",)
    )
    along: Name = option("Along", "A metadata column of numbers, tested as a gradient.", needs=("rows",))
    adjust_for: Names = option(
        "Adjust for", "Metadata columns, of groups or numbers, whose effect is taken out first.", [], needs=("rows",)
    )
    within: Name = option(
        "Within",
        "The metadata column of blocks or subjects, or 'none' if the samples are independent.",
        needs=("rows",),
    )
    depth: Annotated[Count, WITH_UNIT, AS_TYPED] | None = option("Depth", "Compare samples at this many items each.")
    at_coverage: Share | None = option("At coverage", "Compare samples at this coverage.", needs=("samples",))
    rarefy: bool = option(
        "Bring to one depth",
        "Set it to false to compare samples as they stand, as for traps of equal effort.",
        True,
        needs=("samples",),
        turns_on="diversity",
    )
    dissimilarity: Dissimilarity | None = option(
        "Dissimilarity",
        "The measure of turnover between samples. By default Bray-Curtis.",
        needs=("matched",),
        turns_on="turnover",
    )

    realizations: Annotated[int, WHOLE] = _tuning(
        "shape", "Realizations", "Realizations of each model of shape.", 100, ge=2
    )
    tolerance: Annotated[float, SHARE] = _tuning(
        "shape", "Tolerance", "How far a kept tree's categories may be from k.", 0.01, ge=0, le=1
    )
    split_beta: Annotated[float, NUMBER] = _tuning(
        "variants", "Evenness of splits", "Other trees: splits follow Beta(a, a), with this a.", 2.0, ge=0.1, le=1e6
    )
    split_ways: int = _tuning(
        "variants", "Children of a split", "Other trees: children of a split in the j-way tree.", 3, ge=2, le=16
    )
    split_bias: Annotated[float, NUMBER] = _tuning(
        "variants",
        "Bias of splits",
        "Other trees: a leaf splits with chance proportional to its share to this power.",
        0.5,
        ge=0,
        le=2,
    )
    rare_threshold: Annotated[int, WHOLE] = _tuning(
        "species_sampling", "Rare up to", "A category seen at most this often is rare.", 3, ge=1, le=1000
    )
    discovery_threshold: Share | None = _tuning(
        "species_sampling", "Least chance of a discovery", "The least chance of a new category worth drawing for."
    )

    @property
    def factors(self) -> list[str]:
        """The columns of `group_by`: none, one or two."""
        return [self.group_by] if isinstance(self.group_by, str) else self.group_by or []

    def changes(self, name: str) -> bool:
        """Whether an option is other than its default."""
        return bool(getattr(self, name) != Options.model_fields[name].default)

    def with_implied(self) -> Self:
        """With the extras and the parts that its other options turn on."""
        turned_on = {use_of(field).turns_on for name, field in Options.model_fields.items() if self.changes(name)}
        extras = [extra for extra in PART_OF_EXTRA if extra in self.extras or extra in turned_on]
        wanted = {*self.parts, *turned_on, *(PART_OF_EXTRA[extra] for extra in extras)}
        parts = [part for part in get_args(PartName) if part in wanted]
        return self.model_copy(update={"extras": extras, "parts": parts})


def parse_options(given: Mapping[str, Any]) -> Options:
    """None leaves an option at its default."""
    try:
        return Options.model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        raise OptionError(_faults(error.errors())) from None


def known_keywords(function: Callable[P, R]) -> Callable[P, R]:
    """Documents the keywords that are options, and refuses an unknown one as any bad option is."""
    signature = inspect.signature(function)
    known = dict(signature.parameters)
    if shared := known.pop("reading", None):
        # Spelled out, since a notebook completes keywords from the signature.
        for name, kind in get_args(shared.annotation)[0].__annotations__.items():
            default = False if kind is bool else None
            known[name] = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
    vars(function)["__signature__"] = signature.replace(parameters=list(known.values()))
    words = [f"{name}: {Options.model_fields[name].description}" for name in known if name in Options.model_fields]
    lines = (textwrap.fill(text, 116, initial_indent=" " * 4, subsequent_indent=" " * 8) for text in words)
    function.__doc__ = "\n".join([inspect.getdoc(function) or "", "\nOptions:", *lines])

    @wraps(function)
    def checked(*args: P.args, **keywords: P.kwargs) -> R:
        if unknown := next((name for name in keywords if name not in known), None):
            raise InputError(f"{function.__name__}() has no option {unknown!r}. {_remedy(unknown, known)}")
        return function(*args, **keywords)

    return checked


def check_limits(options: Options, limits: Limits) -> None:
    asked = {"realizations": (options.realizations, "max_realizations")}
    for name, field in Options.model_fields.items():
        if LISTED in field.metadata and not choices_of(field):
            asked[f"values of `{name}`"] = len(getattr(options, name)), "max_additional_sizes"
    for what, (number_asked, setting) in asked.items():
        if number_asked > (limit := getattr(limits, setting)):
            raise LimitError(
                f"{number_asked:,} {what} are more than the limit of {limit:,} ({setting}). Ask for fewer."
            )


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
