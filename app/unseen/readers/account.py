"""What was read and how, and the intake that keeps this account, with the options and the limits, as it goes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field

from unseen.errors import InputError, LimitError, Offer, Preview
from unseen.limits import MEGABYTE, Limits
from unseen.readers.options import COLUMN_OPTIONS, UNSET, DataKind, ReadOptions
from unseen.results import Note

MAX_OFFERS = 60
TRIAL_CELLS = 2_000_000
# A sampling unit is only added to a total, so it costs far less than a sample does.
UNITS_PER_SAMPLE = 20
# What Python takes for a string in a list, beyond its letters.
LABEL_BYTES = 64
_SPLIT = "Split it, or reduce it to a frequency table."


class Account(BaseModel):
    """What was read, and how."""

    filename: str = ""
    format: str = Field(description="Such as 'CSV', 'BIOM 2.1' or 'Kraken report'.")
    description: str = Field(description="Which sheet, columns and orientation were used, and how many samples.")
    left_out: list[str] = Field(
        default=[], description="Rows, columns and zeros that were not counted, each as a phrase."
    )
    metadata_key: str | None = Field(default=None, description="The column by which the metadata were joined.")
    notes: list[Note] = []
    readings: list[Offer] = Field(default=[], description="Other ways to read the same input.")
    kind: DataKind = Field(default="general", description="What kind of data these were taken, or said, to be.")
    items_name: str | None = Field(default=None, description="What the format calls its items, in the plural.")
    categories_name: str | None = Field(default=None, description="What the format calls its categories.")
    samples_name: str | None = Field(default=None, description="What the table calls its samples, such as 'plots'.")
    # It shows columns that the result's link does not, so it is for the upload's owner alone.
    preview: Preview | None = Field(default=None, exclude=True)


def shorten(text: str, length: int) -> str:
    text = text if len(text) <= length else text[: length - 1] + "…"
    return "".join(character if character.isprintable() else " " for character in text)


def quote(text: object) -> str:
    return f"'{shorten(str(text), 40)}'"


def listing(names: Iterable[object], shown: int = 6) -> str:
    names = list(names)
    text = ", ".join(map(quote, names[:shown]))
    return text if len(names) <= shown else f"{text} and {len(names) - shown:,} more"


def numbered(noun: str, size: int) -> list[str]:
    return [f"{noun} {number + 1}" for number in range(size)]


class Enough(BaseException):
    """A trial has gone far enough to show that the reading works. Nothing on the way may take this for a fault."""


@dataclass
class Intake:
    options: ReadOptions
    limits: Limits
    account: Account = field(default_factory=lambda: Account(format="", description=""))
    # The options that some step has acted on. Any other that is set is refused.
    obeyed: set[str] = field(default_factory=set)
    # The conditions of `where` that were put to the rows, each with those of its values that occur.
    met: dict[str, set[str]] = field(default_factory=dict)
    files: ExitStack = field(default_factory=ExitStack)
    label_bytes: int = 0
    # What is known from outside the table: the samples that its metadata name, and whether other files came with it.
    known_samples: frozenset[str] = frozenset()
    is_one_of_several: bool = False
    # The samples for which the metadata have no row.
    unmatched: frozenset[str] = frozenset()
    # What a file calls its only sample, which among several files names it better than the file's name does.
    sample_name: str = ""
    # The table and the reading that were loaded, which the next of several files may follow.
    followed: Any = None
    # An answer to a question is being tried, for which the start of a long table is enough.
    is_trial: bool = False

    @property
    def names_a_histogram(self) -> bool:
        return bool(re.search(r"[._]hist(?:\.|$)|preseq", self.account.filename, re.IGNORECASE))

    def absorb(self, other: "Intake") -> None:
        """What the reading of one of several files did with the options."""
        self.obeyed |= other.obeyed
        self.met |= {text: values | self.met.get(text, set()) for text, values in other.met.items()}

    def describe(self, sentence: str) -> None:
        self.account.description = f"{self.account.description} {sentence}".strip()

    def recognise(self, format_name: str, items: str | None = None, categories: str | None = None) -> None:
        self.account.format = format_name
        self.account.items_name, self.account.categories_name = items, categories

    def leave_out(self, what: str) -> None:
        self.account.left_out.append(what)

    def note(self, code: str, message: str, **values: Any) -> None:
        self.account.notes.append(Note(code=code, message=message, values=values))

    def offer(self, label: str, **options: Any) -> None:
        if len(self.account.readings) < MAX_OFFERS:
            self.account.readings.append(afresh(Offer(label=label, options=options), self.options))

    def pick(self, option: str, noun: str, choices: Sequence[str], usual: str) -> str:
        """The choice that an option names, in any letter case, or else the usual one. The others are offered."""
        self.obeyed.add(option)
        wanted = getattr(self.options, option) or usual
        matches = [choice for choice in choices if choice.casefold() == wanted.strip().casefold()]
        chosen = wanted if wanted in choices else next(iter(matches), None)
        for choice in choices:
            if choice != chosen:
                self.offer(f"Read the {noun} {quote(choice)}", **{option: choice})
        if chosen is None:
            raise InputError(f"There is no {noun} {quote(wanted)}. Set `{option}` to one of {listing(choices)}.")
        return chosen

    def _check(self, setting: str, amount: float, fault: str, remedy: str = _SPLIT) -> None:
        """`fault` has a place for the limit."""
        if amount > (limit := getattr(self.limits, setting)):
            raise LimitError(f"{fault.format(f'{limit:,}')}, the limit set by {setting}. {remedy}")

    def check_cells(self, cells: int) -> None:
        if self.is_trial and cells > TRIAL_CELLS:
            raise Enough
        self._check("max_cells", cells, "The table has more than {} cells")

    def check_held(self, cells: int, what: str = "The table has") -> None:
        """Cells that must all be in memory at once."""
        self._check("max_filled_cells", cells, what + " more than {} filled cells")

    def hold_labels(self, labels: Sequence[str], overhead: int = LABEL_BYTES) -> None:
        self.label_bytes += sum(map(len, labels)) + overhead * len(labels)
        remedy = "Leave them out and give the counts alone, or a frequency table."
        self._check("max_labels_mb", self.label_bytes / MEGABYTE, "The labels take more than {} MB", remedy)

    def check_samples(self, samples: int, as_units: bool = False) -> None:
        limit = self.limits.max_samples * (UNITS_PER_SAMPLE if as_units else 1)
        if samples > limit:
            raise LimitError(
                f"There are {'over ' * as_units}{samples - as_units:,} samples, and max_samples allows {limit:,}"
                f"{' as sampling units' * as_units}. Split the file, or add samples together first."
            )

    def check_size(self, size: int, loaded: bool = False) -> None:
        """`loaded` is for a format that cannot be streamed."""
        for setting in ("max_unpacked_mb", "max_loaded_mb")[: 1 + loaded]:
            self._check(setting, size / MEGABYTE, "Unpacked, the file is larger than {} MB")

    def check_nesting(self, levels: int) -> None:
        remedy = "Flatten them to labels and counts."
        self._check("max_nesting_levels", levels, "The data are nested more than {} levels deep", remedy)


def afresh(offer: Offer, options: ReadOptions) -> Offer:
    """The offer, unsetting only what it stands in for. Another sheet or separator has other columns."""
    stale: Sequence[str] = ()
    if "sheet" in offer.options:
        stale = [name for name in UNSET if name != "kind"]
    elif offer.options.keys() & {"layout", "separator"}:
        stale = COLUMN_OPTIONS
    unset = {name: UNSET[name] for name in options.given() if name in stale}
    return Offer(label=offer.label, options=unset | offer.options)


@contextmanager
def damaged(what: str) -> Iterator[None]:
    """Turn whatever a library raises on a broken file into a refusal. Rust's panics are not Exceptions."""
    try:
        yield
    except (InputError, Enough, KeyboardInterrupt, SystemExit, MemoryError, GeneratorExit):
        raise
    except BaseException as error:
        raise InputError(
            f"The {what} is damaged or incomplete ({shorten(str(error), 100)}). Save or export it again."
        ) from error
