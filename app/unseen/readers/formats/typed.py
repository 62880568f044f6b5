"""Counts as people type them into a box, or copy them from R or Python."""

import re
from collections import Counter

from unseen.readers.formats.structured import read_structure
from unseen.readers.ledger import Ledger
from unseen.readers.tables.bare import read_bare
from unseen.readers.tables.grid import Grid, grid_of
from unseen.readers.tables.layouts import read_grid
from unseen.readers.tally import Tally

MAX_TYPED_BYTES = 1 << 20
_NUMBERS = r"\d{1,16}(?:[ ,]++\d{1,16})*+"
_PAIR = re.compile(r"([^:=,;\n]{1,200}+)[:=] *+(\d{1,16}) *+(?:[,;] *+|$)")
_NAMED_LIST = re.compile(rf"([^:,;\n]{{1,200}}+): *+({_NUMBERS}) *+(?:[;\n]\s*+|$)")
_WORD = re.compile(r"[^\W\d][^\t;]*")
_ALTERNATING = re.compile(r"([^\W\d][^,]{0,200}+), *+(\d{1,16})(?:, *+|$)")
_SPACED = re.compile(r"([^\W\d][^,;\t]{0,200}?) (\d{1,16})(?:[,;] ++|$)")
_MARKED = re.compile(r"([^\W\d][^=\t\n]{0,200}?)(?: \(| ?= ?| [x\u00d7] ?)(\d{1,16})\)? *+(?:\n\s*+|$)")
_QUOTED = re.compile(r"""\(?['"]([^\n]{0,200}?)['"][:,] *+(\d{1,16})\)?(?:,\s*+|$)""")
_ASSIGNED = r"(?:[\w.]++ *+(?:<-|=) *+)?"
_VECTOR = re.compile(rf"{_ASSIGNED}(?:c\(([^()]*+)\)|(?:(?:np\.)?array\()?\[([\d\s,.e+-]*+)\]\)?)")
_COLLECTION = re.compile(rf"{_ASSIGNED}(?:Counter\()?[{{\[](.*)[}}\]]\)?", re.DOTALL)


def read_typed(text: bytes, ledger: Ledger) -> Tally | None:
    if (
        len(text) > MAX_TYPED_BYTES
        or ledger.options.separator
        or ledger.options.layout not in (None, "counts", "frequencies")
    ):
        return None
    ledger.recognise("Text")
    line = text.decode().strip()
    if vector := _VECTOR.fullmatch(line):
        values = re.sub(r"(?<=\d)L\b", "", vector[1] or vector[2] or "")
        if "=" in values and (pairs := _all_matches(_PAIR, " ".join(values.split()))):
            return _labelled(pairs, ledger)
        return read_bare(Grid(f"{values}\n".encode(), b"," if "," in values else b" ", ledger), 1)
    if (collection := _COLLECTION.fullmatch(line)) and (pairs := _all_matches(_QUOTED, collection[1])):
        return _labelled(pairs, ledger)
    if re.match(rb"\s*\[1\] +\d", text):
        return read_bare(Grid(re.sub(rb"\[\d+\]", b"", text), b" ", ledger), 1)
    if "\n" not in line and (tally := _read_line(line, ledger)):
        return tally
    # Where a name repeats, as in 'Apollo (11)' or 'sp 1, sp 2', the number is part of an item's name.
    pairs = _all_matches(_MARKED if "\n" in line else _SPACED, line)
    if len(dict(pairs)) == len(pairs) > 1:
        return _labelled(pairs, ledger)
    lists = {name: re.split("[ ,]+", values) for name, values in _all_matches(_NAMED_LIST, line)}
    # In 'oak: 1,234' the comma separates thousands.
    if len(lists) == line.count(":") and any(len(value) != 3 for values in lists.values() for value in values[1:]):
        return read_structure({"samples": {name: list(map(int, values)) for name, values in lists.items()}}, ledger)
    return None


def _read_line(line: str, ledger: Ledger) -> Tally | None:
    """Such as 'oak: 5, ash: 3', the histogram '1:900, 2:40', or the items 'oak, ash, oak'."""
    pairs = _all_matches(_PAIR, line) or _all_matches(_ALTERNATING, line)
    if len(pairs) > 1 and all(re.fullmatch("[0-9]{1,16}", label) for label, _ in pairs):
        if ledger.options.layout != "counts":
            ledger.offer("The numbers before the colons are labels", layout="counts")
            return read_structure({"frequencies": [[int(label), int(count)] for label, count in pairs]}, ledger)
        ledger.offer("The numbers before the colons are counts", layout="frequencies")
    if len(pairs) > 1:
        return _labelled(pairs, ledger)
    words = [word.strip() for word in line.split(",")]
    if len(words) > 2 and all(map(_WORD.fullmatch, words)) and len(set(words)) < len(words):
        return read_grid(grid_of(([word] for word in words), ledger, "json"))
    return None


def _labelled(pairs: list[tuple[str, str]], ledger: Ledger) -> Tally:
    totals = Counter[str]()
    for label, count in pairs:
        totals[label] += int(count)
    return read_structure({"counts": totals}, ledger)


def _all_matches(pattern: re.Pattern[str], text: str) -> list[tuple[str, str]]:
    """The matches, if together they are the whole text."""
    found, position = [], 0
    while match := pattern.match(text, position):
        found.append((match[1].strip(), match[2]))
        position = match.end()
    return found if position == len(text) else []
