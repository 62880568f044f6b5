"""Bytes to text, and text to a grid: which separator makes the best table of its first lines."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, islice
from typing import IO, Any

from unseen.errors import InputError
from unseen.readers.account import Intake, damaged, quote
from unseen.readers.cells import Kind, is_comment, is_index, kind_of, number
from unseen.readers.grid import Block, Chunk, Grid
from unseen.readers.vocabulary import COUNT_WORDS, word_of

# The first block is short, since it is cut into cells several times.
FIRST_BYTES, BLOCK_BYTES = 1 << 15, 1 << 18
# Anything typed or copied from a screen is shorter than this.
SHORT_BLOCKS = 4
SNIFFED_LINES, SNIFFED_LETTERS = 300, 1 << 15
# A line is cut into cells all at once, and each of its bytes then costs as much as this many filled cells.
LINE_COST = 2
# In order of preference: a semicolon file may have decimal commas, but a comma file has no such use for semicolons.
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " ", "colon": ":", "none": ""}
FORMATS = {"\t": "TSV", ";": "CSV with semicolons", ",": "CSV", " ": "Space-separated text"}
_LOOSE = (" ", ":")
_PADDED_COUNT = re.compile(r"( *)(\d+) (?! +\d)")
_STAMP_SPACE = re.compile(r"(?m)(?<=^\d{4}-\d\d-\d\d) (?=\d\d:\d\d)")
_RULE = re.compile(r"(?=.*[-=─━═]{2})[-=+|: \u2500-\u257f]{4,}")
_TYPES = re.compile(r"(?:\s*<[a-z0-9]{3,7}>){2,}|[|│](?: *(?:varchar|u?int\d+|double|date|boolean) *[|│])+")
_FOOTER = re.compile(
    r"\(\d+ rows?(?: affected)?\)|\d+ rows? (?:in set|selected).*|(?:(?:Name|Freq): .*, )?dtype: \w+|Time: [\d.]+ ?m?s"
)
_CUT_SHORT = re.compile(
    r"# .{0,20}\d more rows.*|.*Length: \d+, dtype: \w+|\[ reached .{0,40}max.print.*|only showing top \d+ rows"
)


@dataclass(frozen=True)
class Text:
    """Blocks of whole lines, each ending in a newline. They can be read again from the start."""

    blocks: Callable[[], Iterator[str]]

    @classmethod
    def of(cls, text: str) -> "Text":
        return cls(lambda: iter([text if text.endswith("\n") else text + "\n"]))

    @cached_property
    def _first(self) -> list[str]:
        return list(islice(self.blocks(), SHORT_BLOCKS + 1))

    @cached_property
    def whole(self) -> str | None:
        """None if it is long."""
        return "".join(self._first) if len(self._first) <= SHORT_BLOCKS else None

    @cached_property
    def start(self) -> str:
        """The first lines that are not empty: enough to judge the separator by."""
        lines = "".join(self._first).lstrip("\n").split("\n", SNIFFED_LINES)[:SNIFFED_LINES]
        fitting = sum(size < SNIFFED_LETTERS for size in accumulate(map(len, lines)))
        return "\n".join(lines[: max(fitting, 12)])


def decoded(opened: Callable[[], IO[bytes]], intake: Intake) -> Text:
    from bs4 import UnicodeDammit

    def blocks() -> Iterator[str]:
        for block in _whole_lines(opened(), intake):
            found = UnicodeDammit(block, user_encodings=["utf-8", "windows-1252"])
            text = found.unicode_markup or ""
            if "\0" in text or found.contains_replacement_characters:
                raise InputError(
                    "The file is not text in UTF-8, Windows-1252 or UTF-16 with a byte-order mark, nor a workbook or "
                    "another known format. Save it as 'CSV UTF-8'."
                )
            text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
            yield text if text.endswith("\n") else text.removesuffix("\x1a") + "\n"

    return Text(blocks)


def _whole_lines(stream: IO[bytes], intake: Intake) -> Iterator[bytes]:
    pending, size, recoder = list[bytes](), 0, None
    with damaged("compressed file"):
        while chunk := stream.read(BLOCK_BYTES if size else min(FIRST_BYTES, BLOCK_BYTES)):
            # Lines are found by their last byte, which in UTF-16 may be half of any letter.
            if not size and chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                recoder = codecs.getincrementaldecoder("utf-16")("replace")
            intake.check_size(size := size + len(chunk))
            data = recoder.decode(chunk).encode() if recoder else chunk
            if end := data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1:
                yield b"".join([*pending, data[:end]])
                pending = []
            pending.append(data[end:])
            intake.check_held(LINE_COST * len(pending[-1]) * (len(pending) - 1), "One line is as long as")
    if rest := b"".join(pending):
        yield rest


def unframed(text: Text, intake: Intake) -> Text:
    """Without what Excel, a chat or a console puts around a table. Every line keeps its number."""
    if text.whole is None:
        return text
    whole = re.sub(r"\A(?:sep=.|```\w*)(?=\n)|(?<=\n)```\s*\Z", "", text.whole)
    lines = [line.strip() for line in whole.strip().split("\n", 6)[:6] + whole.strip().rsplit("\n", 6)[-6:]]
    if cut := next(filter(_CUT_SHORT.fullmatch, lines[-6:]), None):
        raise InputError(
            f"This printout shows only some of the rows: it says {quote(cut)}. Save the whole table as CSV."
        )
    ruled = any(_RULE.fullmatch(line) or _TYPES.fullmatch(line) for line in lines[:6])
    if intake.options.layout != "log" and (ruled or _FOOTER.fullmatch(lines[-1])):
        intake.leave_out("the frame of the printed table")
        frame = re.compile("|".join(pattern.pattern for pattern in (_RULE, _TYPES, _FOOTER)))
        whole = "\n".join("" if frame.fullmatch(line.strip()) else line for line in whole.split("\n"))
        whole = re.sub(r"(?<=[| ])\*\*([^*|\n]+)\*\*(?= *\|)", r"\1", re.sub("[│┃┆]", "|", whole))
    return text if whole == text.whole else Text.of(whole)


def delimited(text: Text, separator: str, label: slice | None = None) -> Grid:
    """`label` says which of each row's space-separated cells are the words of one label."""
    return Grid(partial(_blocks, text, separator, label), "text", separator, quotes_names=text.start[:1] == '"')


def _blocks(text: Text, separator: str, label: slice | None) -> Iterator[Block]:
    line, blocks = 1, text.blocks()
    for block in blocks:
        # A quoted cell may run on into the next block.
        if separator and '"' in block and block.count('"') % 2:
            block = _with_closing_quote(block, blocks)
        if separator == " ":
            block = re.sub(r"(?m)^ +| +$", "", _STAMP_SPACE.sub("T", block.replace("\t", " ")))
        else:
            block = block.replace("\xa0", " ")
        yield Block(line, block, partial(_cut, separator, label, line, block), label is None and separator != " ")
        line += block.count("\n")


def _cut(separator: str, label: slice | None, line: int, block: str) -> Chunk:
    rows = _rows(block, separator)
    if label:
        for row in rows:
            if len(row[label]) > 1:
                row[label] = [" ".join(row[label])]
    if len(rows) == block.count("\n"):
        return range(line, line + len(rows)), rows
    return list(accumulate((1 + "".join(row).count("\n") for row in rows[:-1]), initial=line)), rows


def _with_closing_quote(block: str, blocks: Iterator[str]) -> str:
    for following in islice(blocks, SHORT_BLOCKS):
        block += following
        if following.count('"') % 2:
            break
    return block


def _rows(block: str, separator: str) -> list[Any]:
    if not separator:
        lines = map(str.strip, block[:-1].split("\n"))
        return [(line,) if line else () for line in (map(_unquoted, lines) if '"' in block else lines)]
    reader = csv.reader(io.StringIO(block, newline="\n"), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return list(reader)
    except csv.Error:
        # A stray quote, as in a list of words, spoils no line but its own.
        if block.count("\n") > 1:
            return [row for line in block[:-1].split("\n") for row in _rows(line + "\n", separator)]
        tight = re.sub(rf'(?<=") +(?=[{separator}\n])', "", block)
        return _rows(tight, separator) if tight != block else [list(map(_unquoted, block[:-1].split(separator)))]


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def sniffed(text: Text, intake: Intake) -> Grid:
    options, start = intake.options, Text.of(text.start)
    if options.layout == "log" and not options.separator:
        separator = ""
    elif options.separator:
        separator = SEPARATORS[options.separator]
    elif _is_from_uniq(text.start):
        intake.recognise("Counted lines")
        return replace(delimited(text, " ", slice(1, None)), from_uniq=True)
    else:
        separator, passed_over = _likeliest(start)
        if passed_over:
            intake.offer(f"Split the lines into columns at each {passed_over}", separator=passed_over)
    intake.obeyed.add("separator")
    intake.recognise(FORMATS.get(separator, "Text"))
    return delimited(text, separator, _spaced_label(start, bool(options.separator)) if separator == " " else None)


def _is_from_uniq(start: str) -> bool:
    """`uniq -c` pads its counts to seven places, or four on BSD. Its labels may be numbers, or hold any separator."""
    lines = [line for line in start.split("\n") if line]
    padded = list(filter(None, map(_PADDED_COUNT.match, lines)))
    if len(padded) < max(2, len(lines)) or {match.end() for match in padded if match[1]} not in ({8}, {5}):
        return False
    matrix = all(re.fullmatch(r"\s*\d+(?:\s+\d+){2,}\s*", line) for line in lines)
    return not matrix and not is_index([match[2] for match in padded])


def _data_rows(grid: Grid) -> list[list[str]]:
    """The head less its first lines, where titles are."""
    rows = [row.cells for row in grid.head if not is_comment(row.cells)]
    return rows if len(rows) <= 3 and rows and rows[0][0][:1].isdigit() else rows[(len(rows) + 1) // 3 :]


def _likeliest(start: Text) -> tuple[str, str | None]:
    """The separator, and the name of one that made columns of what seem to be whole items."""
    lines = delimited(start, "")
    texts = [cells[0] for cells in _data_rows(lines)]
    if not texts or _one_number_a_line(texts, [row.cells[0] for row in lines.head]):
        return "", None
    grids = {name: delimited(start, mark) for name, mark in SEPARATORS.items() if mark and mark in start.start}
    grades = {name: _grade(grid, start.start) for name, grid in grids.items()}
    best = max(grades, key=grades.__getitem__, default=None)
    if best is None or not grades[best][0]:
        return "", None
    return ("", best) if _is_log(grids[best], texts, grades[best][1]) else (SEPARATORS[best], None)


def _one_number_a_line(texts: list[str], head: list[str]) -> bool:
    """Such as 1,234 above 56, where the comma or space is part of the number."""
    if any(kind_of(text) not in (Kind.NUMBER, Kind.BLANK) or text.endswith(",") for text in texts):
        return False
    if not all(re.search(r"[, ]", text) for text in texts):
        return True
    # A comma on every line is a decimal mark if only zeros follow it, or if that makes the lines shares of a whole.
    values = [value for text in head if "," in text and (value := number(text, ",")) is not None]
    one_name = all("," not in text for text in head if kind_of(text) is Kind.TEXT)
    return (
        one_name and len(values) > 2 and (not any(value % 1 for value in values) or round(sum(values), 1) in (1, 100))
    )


def _grade(grid: Grid, start: str) -> tuple[int, float]:
    """How good a table the separator makes, from 0 to 3, and the share of rows that agree on their length."""
    rows = _data_rows(grid)
    split = [cells for cells in rows if len(cells) > 1]
    if not split or 2 * len(split) < len(rows):
        return 0, 0.0
    agreement = Counter(map(len, split)).most_common(1)[0][1] / len(rows)
    kinds = [[kind_of(cell) for cell in cells[:40] + cells[-1:]] for cells in split[:: len(split) // 20 + 1]]
    numeric = sum(Kind.NUMBER in row for row in kinds) >= len(kinds) / 2
    if grid.separator == "\t" and len(split) >= 0.9 * len(rows):
        return 3 if numeric or agreement == 1 else 1, 1.0
    if grid.separator in _LOOSE:
        return _grade_loose(grid.separator, kinds, agreement, quoted=start.count('" "') >= len(rows))
    return (3 if numeric else 1, agreement) if numeric or agreement >= 0.8 else (0, 0.0)


def _grade_loose(separator: str, kinds: list[list[Kind]], agreement: float, quoted: bool) -> tuple[int, float]:
    """Spaces and colons are also part of labels, so they need numbers or dates at the ends of the lines."""
    ends_in_number = sum(row[-1] is Kind.NUMBER for row in kinds) >= 0.66 * len(kinds)
    if separator == ":":
        return (1, 0.5) if ends_in_number and all(len(row) == 3 and row[0] is Kind.TEXT for row in kinds) else (0, 0.0)
    if ends_in_number:
        return 2, agreement
    opens_typed = sum(row[0] in (Kind.NUMBER, Kind.DATE) for row in kinds) >= 0.9 * len(kinds)
    numeric = agreement >= 0.95 and all(Kind.NUMBER in row for row in kinds)
    return (1, 0.6) if quoted or opens_typed or numeric else (0, 0.0)


def _is_log(grid: Grid, texts: list[str], agreement: float) -> bool:
    """Whether these are repeating items, such as 'Route 66' or 'Smith, Ann', that only look like columns."""
    rows, mark = _data_rows(grid), grid.separator
    starts, ends = ({kind_of(cells[side]) for cells in rows} for side in (0, -1))
    if len({tuple(row.cells) for row in grid.head}) > 0.9 * len(grid.head) or Kind.TEXT not in starts:
        return False
    first = grid.head[0].cells
    is_headed = len(first) > 1 and kind_of(first[-1]) is Kind.TEXT and ends == {Kind.NUMBER}
    if is_headed or (Kind.NUMBER in ends and any(word_of(row.cells[-1]) in COUNT_WORDS for row in grid.head[:10])):
        return False
    one_stem = len({row.cells[0] for row in grid.head}) == 1
    return _is_prose(mark, texts, agreement) and (len(grid.head) >= 10 or Kind.TEXT in ends or one_stem)


def _is_prose(mark: str, texts: list[str], agreement: float) -> bool:
    spaced = mark != "\t" and all(f"{mark} " in text for text in texts if mark in text)
    lineages = mark == ";" and "__" in texts[0] and not texts[0][-1].isdigit()
    return mark in _LOOSE or spaced or lineages or agreement < 0.9


def _spaced_label(start: Text, is_given: bool) -> slice | None:
    """Unquoted labels may hold spaces. The counts are then the run of numbers that every row ends or starts with."""
    grid = delimited(start, " ")
    # A row of totals may leave columns empty, which spaces cannot show.
    full = [cells for cells in _data_rows(grid) if len(cells) > 1 and cells[0].lower() != "total"]
    worded = [row for cells in full if not all(row := [kind_of(cell) is not Kind.TEXT for cell in cells])]
    is_even = len(set(map(len, full))) == 1 and (is_given or kind_of(full[0][0]) is Kind.DATE)
    if is_even or '" ' in start.start or 2 * len(worded) <= len(full):
        return None
    if [word_of(cell) in COUNT_WORDS for cell in grid.head[0].cells] == [False, True]:
        return slice(-1)
    return _beside_numbers(grid, worded, indented=bool(re.search(r"(?m)^ +\d", start.start)))


def _beside_numbers(grid: Grid, rows: list[list[bool]], indented: bool) -> slice | None:
    """`rows` say which cells are numbers. Tools such as `wc` indent their counts, whose labels may end in a number."""
    counts_first = indented and not is_index([row.cells[0] for row in grid.head])
    names = [len(row.cells) for row in grid.head[:10] if all(kind_of(cell) is Kind.TEXT for cell in row.cells)]
    for label_first in (not counts_first, counts_first):
        runs = sorted((row[::-1] if label_first else row).index(False) for row in rows)
        if numbers := runs[len(runs) // 10]:
            # The same number of words in every row, each with a name above it: they are columns.
            if len(set(map(len, rows))) == 1 and len(rows[0]) > numbers + 1 and len(rows[0]) in names:
                return None
            return slice(-numbers) if label_first else slice(numbers, None)
    return None
