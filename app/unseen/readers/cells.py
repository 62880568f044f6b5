"""What one cell's text is: a number or a date in any of its usual spellings, a blank or a word."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from enum import Enum
from functools import lru_cache
from itertools import pairwise
from math import inf, nan
from typing import Any, TypeVar

from unseen.errors import Question, answers
from unseen.readers.account import quote

MAX_REMEMBERED = 200_000
Answer = TypeVar("Answer")
MISSING = frozenset(["", "na", "n/a", "<na>", "nan", "null", "none", "\\n", "-", "--", "---", "–", "—", "."])
# How a checklist says that a category was there, or was not.
PRESENT = frozenset(["x", "×", "+", "*", "✓", "✔", "true", "t", "yes", "y", "present", "p"])
ABSENT = frozenset(["false", "f", "no", "n", "absent"])
_GROUPING = "[ \u00a0\u202f\u2009'’_]"
_NUMBER = {
    decimal: re.compile(
        rf"([+\-−]?)(\d*|[1-9]\d{{0,2}}(?:(?:{_GROUPING}|[{other}])\d{{2,3}})*(?:{_GROUPING}|[{other}])\d{{3}})"
        rf"(?:[{decimal}](\d*))?(?:e([+-]?\d{{1,3}}))?\s?%?",
        re.IGNORECASE,
    )
    for decimal, other in (".,", ",.")
}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?:(?:1[6-9]|20)\d\d([-/.])[01]?\d\1[0-3]?\d|[0-3]?\d([-/.])[0-3]?\d\2(?:1[6-9]|20)?\d\d|(?:19|20)\d\d-[01]\d"
    rf"|{_DAY}[- /]?{_MONTH}[- /,]*\d{{2,4}}|{_MONTH}[- ]{_DAY}[-, ]+\d{{2,4}}|\d{{4}}[- ]{_MONTH}[- ]{_DAY})"
    r"(?:[t ,]+\d{1,2}:\d\d.{0,24})?(?:/\d{4}-.{5,30})?",
    re.IGNORECASE,
)
# A cell that was meant for a count, and so must not pass for a column's name.
SPOILT = re.compile(
    r"#\S+[!?]|#n/a|[+-]?inf(?:inity)?|(?:[<>~≈$]|about|ca?\.|approx\.?) ?\d+|\d+[,;][\d,; ]*|\d+(?:[?+*xo]|-\d{1,3})",
    re.IGNORECASE,
)
TIME = re.compile(
    r"(?:^|[t ,]+)(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([ap])?\.?m?\.?"
    r"\s*(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?|[a-z]{3,4})?$",
    re.IGNORECASE,
)
DAY = 86_400
# Seconds or milliseconds, from 2001 to 2033.
UNIX_TIME = re.compile(r"1\d{9}(?:\d{3}|\.\d+)?")
ORDERS = answers("date_order", {"day_first": "Dates put the day first", "month_first": "Dates put the month first"})
_EPOCH = datetime(1970, 1, 1)
BOTH_WAYS = re.compile(r"(\d{1,2})([-/. ])(\d{1,2})[-/. ]\d{2,4}")


class Kind(Enum):
    BLANK = 0
    NUMBER = 1
    DATE = 2
    TEXT = 3


def spell(value: object) -> str:
    """A typed value as a spreadsheet shows it."""
    if isinstance(value, str):
        return value.replace("\xa0", " ").strip()
    if isinstance(value, float):
        return "" if value != value else str(int(value)) if value.is_integer() else repr(float(value))
    # Some writers of Parquet store text as bytes, with no mark that it is text.
    if type(value) is bytes:
        return spell(value.decode(errors="backslashreplace"))
    text = "" if value is None else str(value)
    return "" if text in ("<NA>", "NaT") else text.removesuffix(" 00:00:00")


def number(text: str, decimal: str) -> float | None:
    """The value of `text` where `decimal` is the decimal mark and the other mark groups thousands."""
    match = _NUMBER[decimal].fullmatch(text) if len(text) < 100 else None
    if not match or not (match[2] or match[3]) or (match[4] and match[2] and not match[2].isdigit()):
        return None
    sign = "-" if match[1] in ("-", "−") else ""
    return float(f"{sign}{''.join(filter(str.isdigit, match[2])) or 0}.{match[3] or 0}e{match[4] or 0}")


def kind_of(text: str) -> Kind:
    if text.isascii() and text.isdigit():
        return Kind.NUMBER
    if text.lower() in MISSING:
        return Kind.BLANK
    if _DATE.fullmatch(text):
        return Kind.DATE
    if text[0].isalpha():
        return Kind.TEXT
    return Kind.TEXT if number(text, ".") is None and number(text, ",") is None else Kind.NUMBER


@lru_cache(maxsize=1 << 14)
def rough_number(cell: str) -> float | None:
    """A reading to judge a layout by, with whichever decimal mark makes it whole. Blanks are zeros."""
    if cell.isascii() and cell.isdigit() and len(cell) < 100:
        return float(cell)
    if cell.lower() in MISSING:
        return 0.0
    values = [value for mark in ".," if (value := number(cell, mark)) is not None]
    return next((value for value in values if value.is_integer()), values[0] if values else None)


def whole_numbers(cells: Iterable[str]) -> list[int] | None:
    """None unless every cell can be a count."""
    values = []
    for value in map(rough_number, cells):
        if value is None or value < 0 or not value.is_integer():
            return None
        values.append(int(value))
    return values


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The mark that the cells prove, or that their setting makes plain. None if no cell has one."""
    doubtful, bare = [], False
    for cell in cells:
        if cell.isdigit() or not cell:
            bare = bare or cell not in ("0", "")
            continue
        by_point, by_comma = number(cell, "."), number(cell, ",")
        if (by_point is None) != (by_comma is None):
            return "," if by_point is None else "."
        if by_point != by_comma:
            doubtful.append(cell)
    if not doubtful:
        return None
    mark = "." if "." in doubtful[0] else ","
    if not bare and len(doubtful) > 1 and all(cell.endswith("000") for cell in doubtful):
        # Every count is written 12.000. With a comma that may as well be thousands, unless the file is European.
        return mark if separator == ";" else "."
    # Semicolons go with decimal commas, and so with points between thousands.
    usual = "," if separator == ";" else "."
    return usual if mark != usual else None


def unclear_mark(cell: str, place: str) -> Question:
    mark, own, other = (".", "point", "comma") if "." in cell else (",", "comma", "point")
    return Question(
        f"It is not clear whether '{mark}' marks decimals or thousands: {place} holds {quote(cell)}. "
        f"If it separates thousands, set `decimal_mark` to '{other}'. Counts cannot be fractions.",
        answers("decimal_mark", {other: f"'{mark}' separates thousands", own: f"'{mark}' marks decimals"}),
    )


def rises(values: Sequence[float]) -> bool:
    return all(before < after for before, after in pairwise(values))


def is_comment(cells: Sequence[Any]) -> bool:
    """A lone '#' before a word is not enough: '#1' and '#python' are labels. QIIME 2 has a row of '#q2:types'."""
    first = cells[0]
    counted = len(cells) == 2 and str(cells[1]).isdigit()
    return isinstance(first, str) and ((first == "#" and not counted) or first.startswith(("# ", "##", "#q2:")))


def is_index(cells: list[str]) -> bool:
    """Whether the cells number their rows, from 0 or from 1."""
    return any(cells and all(cell == str(row) for row, cell in enumerate(cells, first)) for first in (0, 1))


def extent(cells: Sequence[str]) -> int:
    """The length of a row without the empty cells at its end."""
    length = len(cells)
    while length and not cells[length - 1]:
        length -= 1
    return length


def stem(name: str) -> str:
    """What 'Plot 7' and 'Plot 12' have in common."""
    return re.sub(r"\d+", "0", name)


class Memo(dict[Any, Answer]):
    """What `work` makes of each cell, found once: a column's cells come again and again."""

    def __init__(self, work: Callable[[Any], Answer]) -> None:
        self.work = work

    def __missing__(self, cell: Any) -> Answer:
        if len(self) > MAX_REMEMBERED:
            self.clear()
        self[cell] = answer = self.work(cell)
        return answer


class Clock(Memo[float]):
    """Each stamp's moment: NaN where it is missing, and infinite where it cannot be read."""

    def __init__(self, day_first: bool, numbers: list[str] | None = None) -> None:
        """`numbers` are the first cells of a column that holds numbers. Only some such columns are dates."""
        super().__init__(self._moment)
        self.day_first = day_first
        filled = [cell for cell in numbers or [] if cell]
        compact = all(re.fullmatch(r"(?:19|20)\d\d[01]\d[0-3]\d", cell) for cell in filled)
        self.is_unix = bool(filled) and all(map(UNIX_TIME.fullmatch, filled))
        # A spreadsheet counts days from the end of 1899.
        self.is_serial = bool(filled) and all(re.fullmatch(r"[34]\d{4}(?:\.\d+)?", cell) for cell in filled)
        self.is_dated = self.is_unix or self.is_serial or compact
        self.days: dict[str, float] = {}

    def _moment(self, stamp: str) -> float:
        if self.is_unix or self.is_serial or not self.is_dated:
            value = (number(stamp, ".") or rough_number(stamp)) if any(map(str.isdigit, stamp)) else nan
            if value is None or abs(value) > 1e15:
                return inf
            if self.is_serial:
                return (value - 25_569) * DAY
            return value / 1000 if self.is_unix and value > 1e11 else value
        try:
            moment = datetime.fromisoformat(stamp)
            return (moment - _EPOCH.replace(tzinfo=moment.tzinfo and UTC)).total_seconds()
        except ValueError:
            pass
        if not re.search("[1-9]|:", stamp):
            return nan
        stamp = re.sub(r"(?<=.{10})/\d{4}-.*", "", stamp[:80])  # Of a range, its start.
        if not (time := TIME.search(stamp)):
            return self._day(stamp)
        hour, minute, second, half, sign, zone, zone_minute = time.groups("0")
        hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half.lower() == "p")
        offset = (3600 * int(zone) + 60 * int(zone_minute)) * (-1 if sign == "-" else 1)
        return self._day(stamp[: time.start()]) + 3600 * hours + 60 * int(minute) + float(second) - offset

    def _day(self, text: str) -> float:
        from dateutil import parser

        if text not in self.days:
            if len(self.days) > MAX_REMEMBERED:
                return inf
            either = BOTH_WAYS.fullmatch(text)
            try:
                day = parser.parse(
                    text or "2000", dayfirst=self.day_first and bool(either), default=datetime(2000, 1, 1)
                )
            except (ValueError, ArithmeticError):
                return inf
            # dateutil quietly swaps a day and a month that do not fit the order asked for.
            swapped = either and int(either[3 if self.day_first else 1]) > 12
            self.days[text] = inf if swapped else DAY * (day.toordinal() - _EPOCH.toordinal())
        return self.days[text]
