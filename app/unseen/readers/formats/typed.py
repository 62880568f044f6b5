"""Counts as people type them into a box, or copy them from R."""

import re

from unseen.readers.formats.structured import read_structure
from unseen.readers.ledger import Ledger
from unseen.readers.tables.bare import read_bare
from unseen.readers.tables.grid import Grid
from unseen.readers.tables.layouts import read_grid
from unseen.readers.tally import Tally

MAX_TYPED_BYTES = 1 << 20
_NUMBERS = r"\d{1,16}(?:[ ,]++\d{1,16})*+"
_PAIR = re.compile(r"([^:=,;\n]{1,200}+)[:=] *+(\d{1,16}) *+(?:[,;] *+|$)")
_NAMED_LIST = re.compile(rf"([^:,;\n]{{1,200}}+): *+({_NUMBERS}) *+(?:[;\n]\s*+|$)")
_WORD = re.compile(r"[^\W\d][^\t;]*")
_R_VECTOR = re.compile(rb"\s*(?:[\w.]+ *(?:<-|=) *)?c\(([^()]*)\)\s*")


def read_typed(text: bytes, ledger: Ledger) -> Tally | None:
    if (
        len(text) > MAX_TYPED_BYTES
        or ledger.options.separator
        or ledger.options.layout not in (None, "counts", "frequencies")
    ):
        return None
    ledger.recognise("Text")
    if vector := _R_VECTOR.fullmatch(text):
        return read_bare(Grid(vector[1].replace(b"L", b"") + b"\n", b",", ledger), 1)
    if re.match(rb"\s*\[1\] +\d", text):
        return read_bare(Grid(re.sub(rb"\[\d+\]", b"", text), b" ", ledger), 1)
    line = text.decode().strip()
    if "\n" not in line and len(pairs := _all_matches(_PAIR, line)) > 1:
        if all(label.isascii() and label.isdigit() for label, _ in pairs) and ledger.options.layout != "counts":
            ledger.offer("The numbers before the colons are labels", layout="counts")
            return read_structure({"frequencies": [[int(label), int(count)] for label, count in pairs]}, ledger)
        if len(dict(pairs)) == len(pairs):
            return read_structure({"counts": {label: int(count) for label, count in pairs}}, ledger)
    words = [word.strip() for word in line.split(",")]
    if "\n" not in line and len(words) > 2 and all(map(_WORD.fullmatch, words)) and len(set(words)) < len(words):
        return read_grid(Grid("\n".join([*words, ""]).encode(), b"", ledger))
    lists = {name: re.split("[ ,]+", values) for name, values in _all_matches(_NAMED_LIST, line)}
    # In 'oak: 1,234' the comma separates thousands.
    if len(lists) == line.count(":") and any(len(value) != 3 for values in lists.values() for value in values[1:]):
        return read_structure({"samples": {name: list(map(int, values)) for name, values in lists.items()}}, ledger)
    return None


def _all_matches(pattern: re.Pattern[str], text: str) -> list[tuple[str, str]]:
    """The matches, if together they are the whole text."""
    found, position = [], 0
    while match := pattern.match(text, position):
        found.append((match[1].strip(), match[2]))
        position = match.end()
    return found if position == len(text) else []
