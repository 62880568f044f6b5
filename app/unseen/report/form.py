"""Options as the fields of a form, and as a command that sends the same fields."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from unseen.analysis.options import OptionError, Options
from unseen.declared import choices_of, kinds_of, takes_several, use_of

# An option as a message names it: `like_this`, or bare where it cannot be an ordinary word.
NAMED_OPTION = re.compile(r"`(\w+)`|(?<!['\w])([a-z]+(?:_[a-z]+)+)(?!['\w])")
LIST_OPTIONS = {name for name, option in Options.model_fields.items() if takes_several(option)}
# What a role on each column replaces.
COLUMN_OPTIONS = ["label_columns", "count_columns", "sample_column", "order_column"]
FILE_LABELS = {"metadata": "Metadata file", "taxonomy": "Taxonomy file"}
CHOICE_LABELS = {
    "true": "Yes",
    "false": "No",
    "bray_curtis": "Bray-Curtis",
    "bray_curtis_proportions": "Bray-Curtis of proportions",
    "counts": "Counts alone",
    "frequencies": "Frequency table",
    "table": "Labels and counts",
    "long": "Sample, label and count",
    "records": "One item a row",
    "baskets": "Several labels a row",
    "log": "One label a line",
    "lists": "A list under each sample",
    "general": "General counts",
    "sequences": "Sequence reads",
    "libraries": "Library histograms",
    "variants": "Other trees: unequal splits, more than two ways, and large categories split more often",
    "robustness": "The tree's robustness check, at tolerances of 5%, 2% and 1%",
    "species_sampling": "Species sampling in full: whole distributions, rare variety, and Gibbs-type priors",
}


@dataclass(frozen=True)
class Form:
    """What the fields of a page hold, and what was wrong with them."""

    values: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # By field. They stand beside it.
    faults: Mapping[str, str] = field(default_factory=dict)
    # What concerns no one field.
    message: str = ""

    @classmethod
    def of(cls, options: Options) -> Self:
        given = options.model_dump(mode="json", exclude_defaults=True)
        return cls({name: field_values(value) for name, value in given.items()})

    @classmethod
    def refused(cls, typed: Mapping[str, Sequence[str]], error: Exception) -> Self:
        """The form as it was sent, with each fault at the field that it names."""
        if isinstance(error, OptionError):
            others = [f"{label(name)}: {fault}" for name, fault in error.faults.items() if name not in typed]
            return cls(typed, {name: fault for name, fault in error.faults.items() if name in typed}, " ".join(others))
        detail = str(error)
        for match in NAMED_OPTION.finditer(detail):
            if any(typed.get(name := match[1] or match[2], ())):
                return cls(typed, {name: labelled(detail)})
        return cls(typed, message=labelled(detail))

    @property
    def is_refused(self) -> bool:
        return bool(self.faults or self.message)

    def over(self, other: "Form") -> "Form":
        """With the other's values in the fields that this one lacks."""
        return Form({**other.values, **self.values}, self.faults, self.message)

    def summary(self) -> str:
        """Such as 'Group by: Topo · Depth: 50'."""
        return " · ".join(f"{label(name)}: {self.text(name)[:60]}" for name in self.values)

    def text(self, name: str) -> str:
        return "; ".join(self.values.get(name, ()))

    def entries(self, name: str, least: int = 1) -> list[str]:
        """What each of an option's fields holds. A name is never split, so each has a field, and one more is free."""
        if name not in Options.model_fields or list[str] not in kinds_of(Options.model_fields[name]):
            return [self.text(name)]
        given = list(filter(None, self.values.get(name, ())))
        return given + [""] * max(1, least - len(given))


def field_values(value: object) -> list[str]:
    """An option's value as a form sends it: a field for each entry of a list, and a blank one for the default."""
    match value:
        case None | []:
            return [""]
        case list():
            return [text for entry in value for text in field_values(entry)]
        case bool():
            return [str(value).lower()]
        case float() if value.is_integer():
            return [f"{value:.0f}"]
    return [str(value)]


def label(name: str) -> str:
    option = Options.model_fields.get(name)
    return (option and option.title) or FILE_LABELS.get(name, name)


def labelled(message: str) -> str:
    """With options called by their labels, for a reader who never saw their names."""

    def replace(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        return f"“{label(name)}”" if label(name) != name else match[0]

    return NAMED_OPTION.sub(replace, message)


def offered(names: Iterable[str], place: str) -> list[str]:
    """Those of the options that the Options tab shows in this place."""
    return [name for name in names if use_of(Options.model_fields[name]).form == place]


def choices(name: str) -> list[tuple[str, str]]:
    """The values that an option takes, with their labels, where they are few."""
    option = Options.model_fields[name]
    values = ["true", "false"] if bool in kinds_of(option) else choices_of(option)
    return [(value, CHOICE_LABELS.get(value, value.replace("_", " ").capitalize())) for value in values]


def curl_line(files: Iterable[Any], form: Form, address: str, needs_token: bool) -> str:
    """Each of the files has a `role` and a `filename`."""
    words = ["curl"]
    for file in files:
        name = file.filename
        # Unquoted, curl reads ';' and ',' in a file's name as its own syntax, and '-' as standard input.
        quoted = name if re.fullmatch(r"\w[\w.-]*", name) else '"./' + re.sub(r'(["\\])', r"\\\1", name) + '"'
        words += ["-F", f"{'file' if file.role == 'data' else file.role}=@{quoted}"]
    for option, values in form.values.items():
        words += [word for value in values for word in ("--form-string", f"{option}={value}")]
    return shlex.join([*words, address]) + (' -H "Authorization: Bearer $UNSEEN_TOKEN"' if needs_token else "")
