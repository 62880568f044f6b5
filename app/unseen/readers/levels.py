"""The values in a column of metadata: which are missing, which are the same, and their order."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from unseen.errors import Question, answers
from unseen.readers.account import listing, quote
from unseen.readers.cells import Clock, Kind, decimal_mark, kind_of, number

Values = Sequence[str | None]

_INSDC = r"missing(?::.*)?|not (?:applicable|collected|provided)|restricted access"
# By the scheme that QIIME 2's #q2:missing names. 'None', 'null', 'Na' and '-' can each be the name of a group.
MISSING = {
    "": re.compile(rf"|NA|na|<NA>|NULL|(?i:#?n/a|n\.a\.?|nan|not (?:available|recorded)|{_INSDC})"),
    "INSDC:missing": re.compile(f"|{_INSDC}"),
    "blank": re.compile(""),
    "no-missing": re.compile(""),
}
# A longer number is an identifier, which a float would not keep apart from its neighbours.
MAX_DIGITS = 15


def as_metadata(cells: Sequence[str], scheme: str = "") -> list[str | None]:
    missing = set(filter(MISSING[scheme].fullmatch, set(cells)))
    return [None if cell in missing else cell for cell in cells]


def _numbers(values: Iterable[str | None]) -> dict[str, float]:
    """Those values that are numbers."""
    distinct = [value for value in dict.fromkeys(values) if value]
    mark = decimal_mark(distinct, "") or "."
    return {value: size for value in distinct if (size := number(value, mark)) is not None}


def numbers_in(values: Values) -> list[float | None] | None:
    """None unless every value that is present is a number."""
    sizes = _numbers(values)
    if not sizes or any(value and value not in sizes for value in values):
        return None
    return [sizes.get(value or "") for value in values]


def moments_in(values: Iterable[str | None]) -> dict[str, float]:
    """Each value's time, if all are dates. Dates that could be read either way round have the day first."""
    distinct = set(filter(None, values))
    for day_first in (True, False) if all(kind_of(value) is Kind.DATE for value in distinct) else ():
        clock = Clock(day_first)
        if all(clock[value] < float("inf") for value in distinct):
            return dict(clock)
    return {}


def in_order(values: Iterable[str | None]) -> list[str]:
    """The distinct values: numbers by size, dates by time, and words with 'day 9' before 'day 10'."""
    distinct = sorted({value for value in values if value is not None})
    sizes = moments_in(distinct) or _numbers(distinct)

    def place(value: str) -> tuple[bool, float, list[float | str]]:
        parts = re.split(r"([0-9]+(?:\.[0-9]+(?![.0-9]))?)", value.casefold())
        return value not in sizes, sizes.get(value, 0), [float(part) if i % 2 else part for i, part in enumerate(parts)]

    return sorted(distinct, key=place)


def folded(value: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", value).casefold().rstrip(".").split())


def with_one_spelling(values: Values, merge: bool | None) -> list[str | None]:
    """Equal numbers as one value, and on request words that differ only in case or spaces. The first spelling stays."""
    if merge is False:
        return list(values)
    sizes, first = _numbers(values), dict[float | str, str]()
    spelling = {
        value: first.setdefault(
            sizes[value] if value in sizes and len(value) <= MAX_DIGITS else folded(value) if merge else value, value
        )
        for value in dict.fromkeys(filter(None, values))
    }
    return [value and spelling[value] for value in values]


def check_spellings(metadata: Mapping[str, Iterable[str | None]], used: Iterable[str], merge: bool | None) -> None:
    """Asks whether 'hummock' is 'Hummock', in the columns that are used. 'aa' and 'AA' may well be two genotypes."""
    for column in used if merge is None else ():
        spellings = defaultdict(list)
        for value in dict.fromkeys(filter(None, metadata.get(column, ()))):
            spellings[folded(value)].append(value)
        if alike := next((each for each in spellings.values() if len(each) > 1), None):
            raise Question(
                f"The column {quote(column)} has {listing(alike)}, which differ only in letter case, spaces or a "
                "full stop. Say with `merge_spellings` whether they are the same.",
                answers("merge_spellings", {True: "They are the same", False: "They are different"}),
            )
