"""Text that is no table: counts as people type them or copy them from R and Python, baskets, and a server's log."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from unseen.readers.account import Intake
from unseen.readers.cells import ABSENT, PRESENT, Kind, extent, kind_of, stem
from unseen.readers.grid import Grid
from unseen.readers.header import profile
from unseen.readers.profile import TableProfile
from unseen.readers.reading import Reading, Stated
from unseen.readers.text import SEPARATORS, Text, delimited
from unseen.readers.values import from_labelled, from_pairs, from_samples

_NUMBERS = r"\d{1,16}(?:[ ,]++\d{1,16})*+"
_GROUPED = r"(?:[1-9]\d{0,2}(?:,\d{3})++|\d++)"
_GROUPED_LIST = re.compile(rf"{_GROUPED}(?:, ++{_GROUPED})++")
_PAIR = re.compile(r"([^:=,;\n]{1,200}+)[:=] *+(\d{1,16}) *+(?:[,;] *+|$)")
_NAMED_LIST = re.compile(rf"([^:,;\n]{{1,200}}+): *+({_NUMBERS}) *+(?:[;\n]\s*+|$)")
_NAMED_LINE = re.compile(r"([^\W\d][^\s,;]{0,200}+)((?:[ \t]++\d{1,16}+){2,}+)[ \t]*+(?:\n\s*+|$)")
_WORD = re.compile(r"[^\W\d][^\t;]*")
_ALTERNATING = re.compile(r"([^\W\d][^,]{0,200}+), *+(\d{1,16})(?:, *+|$)")
_SPACED = re.compile(r"([^\W\d][^,;\t]{0,200}?) (\d{1,16})(?:[,;] ++|$)")
_MARKED = re.compile(r"([^\W\d][^=\t\n]{0,200}?)(?: \(| ?= ?| [x\u00d7] ?)(\d{1,16})\)? *+(?:\n\s*+|$)")
_QUOTED = re.compile(r"""\(?['"]([^\n]{0,200}?)['"][:,] *+(\d{1,16})\)?(?:[,\n]\s*+|$)""")
_ASSIGNED = r"(?:[\w.]++ *+(?:<-|=) *+)?"
_VECTOR = re.compile(rf"{_ASSIGNED}(?:c\(([^()]*+)\)|(?:(?:np\.)?array\()?\[([\d\s,.e+-]*+)\]\)?)")
_COLLECTION = re.compile(rf"{_ASSIGNED}(?:Counter\()?[{{\[](.*)[}}\]]\)?", re.DOTALL)
_REQUEST = re.compile(
    r'(\S++) \S++ \S++ \[(\d\d/\w{3}/\d{4}):(\S++ \S{5})\] "(?:([A-Z]++) ++([^\s?"]*+))?.*?" (\d{3}) '
)


def read_typed(text: Text, intake: Intake) -> Stated | Grid | None:
    options = intake.options
    if text.whole is None or options.separator or options.layout not in (None, "counts", "frequencies"):
        return None
    intake.recognise("Text")
    line = text.whole.strip()
    return _read_code(line, intake) or _read_line(line, intake) or _read_names(line, intake)


def _read_code(line: str, intake: Intake) -> Stated | Grid | None:
    """As R and Python write a vector or a mapping."""
    if vector := _VECTOR.fullmatch(line):
        values = " ".join(re.sub(r"(?<=\d)L\b", "", vector[1] or vector[2] or "").split())
        if pairs := _all_matches(_PAIR, values if "=" in values else "?"):
            return _labelled(pairs, intake)
        return replace(delimited(Text.of(values), "," if "," in values else " "), names=None if "," in values else ())
    collection = _COLLECTION.fullmatch(line)
    if pairs := _all_matches(_QUOTED, collection[1] if collection else line if line[:1] == "(" else "?"):
        return _labelled(pairs, intake)
    if re.match(r"\[1\] +\d", line):
        return delimited(Text.of(" ".join(re.sub(r"\[\d+\]", "", line).split())), " ")
    return None


def _read_names(line: str, intake: Intake) -> Stated | None:
    """Names that each have a count, or a list of counts."""
    # Where a name repeats, as in 'Apollo (11)' or 'sp 1, sp 2', the number is part of an item's name.
    pairs = _all_matches(_MARKED if "\n" in line else _SPACED, line)
    if len(dict(pairs)) == len(pairs) > 1:
        return _labelled(pairs, intake)
    lists = {name: re.split("[ ,]+", values) for name, values in _all_matches(_NAMED_LIST, line)}
    # In 'oak: 1,234' the comma separates thousands.
    if len(lists) != line.count(":") or all(len(value) == 3 for values in lists.values() for value in values[1:]):
        # iNEXT Online takes a line for each sample: its name, and as many counts as it has categories.
        lists = {name: values.split() for name, values in _all_matches(_NAMED_LINE, line)}
        sizes = [len(values) for values in lists.values()]
        if len(set(sizes)) < 2 or len(sizes) != line.count("\n") + 1 or max(sizes) <= max(5, len(sizes)):
            return None
    found = from_samples({name: list(map(int, values)) for name, values in lists.items()}, intake)
    return found._replace(reading=replace(found.reading, is_exact=False))


def _read_line(line: str, intake: Intake) -> Stated | Grid | None:
    """Such as 'oak: 5, ash: 3', the histogram '1:900, 2:40', or the items 'oak, ash, oak'."""
    if "\n" in line:
        return None
    if _GROUPED_LIST.fullmatch(line) and re.search(r"\d,\d", line):
        intake.describe("A comma with no space after it separates thousands.")
        return delimited(Text.of(re.sub(r",(?=\d)", "", line)), ",")
    pairs = _all_matches(_PAIR, line) or _all_matches(_ALTERNATING, line)
    if len(pairs) > 1 and all(re.fullmatch("[0-9]{1,16}", label) for label, _ in pairs):
        if intake.options.layout != "counts":
            intake.offer("The numbers before the colons are labels", layout="counts")
            return from_pairs([[int(label), int(count)] for label, count in pairs])
        intake.offer("The numbers before the colons are counts", layout="frequencies")
    if len(pairs) > 1:
        return _labelled(pairs, intake)
    words = [word.strip() for word in line.split(",")]
    if len(words) > 2 and all(map(_WORD.fullmatch, words)) and len(set(words)) < len(words):
        return Grid.of_rows(lambda: zip(words), names=())
    return None


def _labelled(pairs: list[tuple[str, str]], intake: Intake) -> Stated:
    if intake.options.layout == "counts":
        intake.options = intake.options.model_copy(update={"layout": None})
    table, reading = from_labelled([label for label, _ in pairs], [int(count) for _, count in pairs])
    return Stated(table, replace(reading, is_exact=False))


def _all_matches(pattern: re.Pattern[str], text: str) -> list[tuple[str, str]]:
    """The matches, if together they are the whole text."""
    found, position = [], 0
    while match := pattern.match(text, position):
        found.append((match[1].strip(), match[2]))
        position = match.end()
    return found if position == len(text) else []


def read_baskets(text: Text, intake: Intake) -> Stated | None:
    """Lines, mostly of different lengths, in which the same words turn up in different places."""
    options = intake.options
    if options.layout not in (None, "baskets") or options.label_columns or options.count_columns or options.header:
        return None
    marks = [SEPARATORS[options.separator]] if options.separator else ["\t", ";", ",", " "][: 3 + bool(options.layout)]
    mark = next((mark for mark in marks if mark in text.start), marks[0])
    rows = [row.cells[: extent(row.cells)] for row in delimited(Text.of(text.start), mark).head]
    numbered = bool(rows) and len(rows[0]) > 2 and len(set(map(stem, rows[0][1:]))) == 1 and rows[0][1][-1:].isdigit()
    if not options.layout and not _are_baskets(rows[numbered:]):
        return None
    grid = delimited(text, mark)
    if not (head := grid.head[numbered and options.header is None :]):
        return None
    intake.recognise("Baskets")
    intake.account.samples_name = "baskets"
    intake.offer("Each whole line is one item", layout="log")
    intake.obeyed.add("separator")
    width = min(100, max(len(row.cells) for row in head))
    return Stated(TableProfile(grid, [""] * width, [Kind.TEXT] * width, head), Reading("baskets"))


def _are_baskets(rows: list[list[str]]) -> bool:
    widths = Counter(map(len, rows))
    ragged = len(widths) > 2 and max(widths.values()) <= 0.7 * len(rows)
    if not ragged and (len(rows) < 10 or min(widths) < 3 or kind_of(rows[-1][-1]) is not Kind.TEXT):
        return False
    places = defaultdict(set)
    for row in rows:
        for place, item in enumerate(row):
            places[item].add(place)
    items = [item for row in rows for item in row]
    moving = sum(
        len(places[item]) > 1 and len(item) > 1 and item.lower() not in PRESENT | ABSENT and kind_of(item) is Kind.TEXT
        for item in items
    )
    return moving >= (0.5 if ragged else 0.95) * len(items) and "" not in places


def read_access_log(text: Text, intake: Intake) -> Stated | None:
    """The common and combined logs of web servers. A request is an item, and its path the category."""
    lines = text.start.strip().split("\n")
    if intake.options.layout == "log" or sum(bool(_REQUEST.match(line)) for line in lines) < 0.9 * len(lines):
        return None

    def rows() -> Iterator[list[str]]:
        for line in (line for block in text.blocks() for line in block[:-1].split("\n")):
            found = _REQUEST.match(line)
            # A line that is no request has no path, and so is left out as unclassified.
            yield [found[1], f"{found[2]} {found[3]}", found[4] or "", found[5] or "", found[6]] if found else [line]

    intake.recognise("Web server log", "requests", "pages")
    for column in ("client", "status"):
        intake.offer(f"Count by {column}", label_columns=[column])
    grid = Grid.of_rows(rows, origin="text", separator=" ", names=("client", "time", "method", "path", "status"))
    return Stated(
        profile(grid, intake.options.model_copy(update={"header": True})), Reading("records", labels=(3,), order=1)
    )
