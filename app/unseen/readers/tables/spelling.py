"""What one cell's text is: a number in any of its usual spellings, a date, a blank or a word."""

import re
from enum import Enum
from itertools import pairwise

MISSING = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "--", "---", "–", "—", "."])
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
    r"(?:[t ,]+\d{1,2}:\d\d.{0,24})?",
    re.IGNORECASE,
)
_SPOILT = re.compile(
    r"#\S+[!?]|[+-]?inf(?:inity)?|(?:[<>~≈$]|about|ca?\.|approx\.?) ?\d+|\d+[,;][\d,; ]*|\d+(?:[?+*xo]|-\d{1,3})",
    re.IGNORECASE,
)


class Kind(Enum):
    BLANK = 0
    NUMBER = 1
    DATE = 2
    TEXT = 3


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


def is_spoilt_number(text: str) -> bool:
    """A cell that was meant for a count, and so must not pass for a column's name."""
    return bool(_SPOILT.fullmatch(text))


def whole_numbers(cells: list[str]) -> list[int] | None:
    """A rough reading, to judge a layout by: None unless every cell can be a count. Blanks are zeros."""
    values = []
    for cell in cells:
        readings = [0.0] if cell.lower() in MISSING else (number(cell, mark) for mark in ".,")
        value = next((value for value in readings if value is not None and value >= 0 and value.is_integer()), None)
        if value is None:
            return None
        values.append(int(value))
    return values


def rises(values: list[int]) -> bool:
    return all(before < after for before, after in pairwise(values))


def is_comment(cells: list[str]) -> bool:
    """A lone '#' before a word is not enough: '#1' and '#python' are labels."""
    return cells[0] == "#" or cells[0].startswith(("# ", "##"))


def is_index(cells: list[str]) -> bool:
    """Whether the cells number their rows, from 0 or from 1."""
    return any(cells and all(cell == str(row) for row, cell in enumerate(cells, first)) for first in (0, 1))
