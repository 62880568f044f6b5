"""The options and limits of one reading, and the account of it as it is written."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from unseen.errors import InputError, LimitError, Offer
from unseen.limits import MEGABYTE, Limits
from unseen.readers.account import Account
from unseen.readers.options import ReadOptions
from unseen.results import Note

MAX_READINGS = 60
# A sampling unit is only added to a total, so it costs far less than a sample does.
UNITS_PER_SAMPLE = 20


@dataclass
class Ledger:
    options: ReadOptions
    limits: Limits
    account: Account = field(default_factory=lambda: Account(format="", description=""))

    def describe(self, sentence: str) -> None:
        self.account.description = f"{self.account.description} {sentence}".strip()

    def recognise(self, format_name: str, items: str | None = None, categories: str | None = None) -> None:
        self.account.format = format_name
        self.account.items_name, self.account.categories_name = items, categories

    def suggest_nouns(self, items: str | None, categories: str | None) -> None:
        """A format's own words come before those that a table's header suggests."""
        self.recognise(
            self.account.format, self.account.items_name or items, self.account.categories_name or categories
        )

    def leave_out(self, what: str) -> None:
        self.account.left_out.append(what)

    def note(self, code: str, message: str) -> None:
        self.account.notes.append(Note(code=code, message=message))

    def offer(self, label: str, **options: Any) -> None:
        if len(self.account.readings) < MAX_READINGS:
            self.account.readings.append(Offer(label=label, options=options))

    def choose(self, option: str, noun: str, choices: Sequence[str], usual: str) -> str:
        """The choice that an option names, in any letter case, or else the usual one. The others are offered."""
        wanted = getattr(self.options, option) or usual
        matches = [choice for choice in choices if choice.casefold() == wanted.strip().casefold()]
        chosen = wanted if wanted in choices else next(iter(matches), None)
        # Columns, units and totals belong to the sheet that they were set for.
        blank = ReadOptions().model_dump()
        stale = {name: unset for name, unset in blank.items() if getattr(self.options, name) != unset}
        for choice in choices:
            if choice != chosen:
                self.offer(
                    f"Read the {noun} {quote(choice)}", **(stale if option == "sheet" else {}) | {option: choice}
                )
        if chosen is None:
            raise InputError(f"There is no {noun} {quote(wanted)}. Set `{option}` to one of {listing(choices)}.")
        return chosen

    def check_cells(self, cells: int, what: str = "The table has") -> None:
        if cells > self.limits.max_cells:
            raise LimitError(
                f"{what} more than {self.limits.max_cells:,} cells, the limit set by max_cells. "
                "Split it, or reduce it to a frequency table."
            )

    def check_samples(self, samples: int) -> None:
        limit = self.limits.max_samples * (UNITS_PER_SAMPLE if self.options.incidence else 1)
        if samples > limit:
            raise LimitError(
                f"There are {samples:,} samples, and max_samples allows {limit:,}. "
                "Split the file, or add samples together first."
            )

    def check_unpacked(self, size: int) -> None:
        if size > self.limits.max_unpacked_mb * MEGABYTE:
            raise LimitError(
                f"Unpacked, the file is larger than {self.limits.max_unpacked_mb:,} MB, the limit set by "
                "max_unpacked_mb. Split it, or reduce it to a frequency table."
            )

    def check_nesting(self, levels: int) -> None:
        if levels > self.limits.max_nesting_levels:
            raise LimitError(
                f"The data are nested more than {self.limits.max_nesting_levels} levels deep, the limit set by "
                "max_nesting_levels. Flatten them to labels and counts."
            )


@contextmanager
def damaged(what: str) -> Iterator[None]:
    """Turn whatever a library raises on a broken file into a refusal. Rust's panics are not Exceptions."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise InputError(
            f"The {what} is damaged or incomplete ({shorten(str(error), 100)}). Save or export it again."
        ) from error


def shorten(text: str, length: int) -> str:
    text = text if len(text) <= length else text[: length - 1] + "…"
    return "".join(character if character.isprintable() else " " for character in text)


def quote(text: object) -> str:
    return f"'{shorten(str(text), 40)}'"


def listing(names: Iterable[object], shown: int = 6) -> str:
    names = list(names)
    text = ", ".join(map(quote, names[:shown]))
    return text if len(names) <= shown else f"{text} and {len(names) - shown:,} more"


def counted(number: float, noun: str, plural: str = "") -> str:
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"
