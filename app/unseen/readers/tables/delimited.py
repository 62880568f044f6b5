"""Works out what separates the columns of a text, by what each candidate would make of its first lines."""

import re
from collections import Counter
from dataclasses import replace

from unseen.readers.ledger import Ledger
from unseen.readers.tables.grid import COUNT_THEN_LABEL, Grid
from unseen.readers.tables.names import COUNT_ROLES, role_of
from unseen.readers.tables.spelling import Kind, is_comment, is_index, kind_of, number

# In order of preference: a semicolon file may have decimal commas, but a comma file has no such use for semicolons.
SEPARATORS = {"tab": b"\t", "semicolon": b";", "comma": b",", "pipe": b"|", "space": b" ", "colon": b":", "none": b""}
FORMATS = {b"\t": "TSV", b";": "CSV with semicolons", b",": "CSV", b" ": "Space-separated text"}
LOOSE = (b" ", b":")
SAMPLED_CELLS = 40
MIN_LOG_LINES = 10
_PADDED_COUNT = re.compile(rb"( *)(\d+) (?! +\d)")
_STAMP_SPACE = re.compile(rb"(?m)(?<=^\d{4}-\d\d-\d\d) (?=\d\d:\d\d)")


def delimited(text: bytes, ledger: Ledger) -> Grid:
    empty = text.rfind(b"\n", 0, len(text) - len(text.lstrip())) + 1
    lines = Grid(text[empty:] or b"\n", b"", ledger, first_line=1 + text.count(b"\n", 0, empty))
    if ledger.options.layout == "log":
        grid = lines
    elif ledger.options.separator:
        grid = replace(lines, separator=SEPARATORS[ledger.options.separator])
    elif _is_from_uniq(lines):
        grid = replace(lines, separator=b" ", spaced_label=COUNT_THEN_LABEL)
    else:
        grid = _likeliest(lines)
    ledger.recognise(FORMATS.get(grid.separator, "Text"))
    return _with_spaced_labels(grid) if grid.separator == b" " and not grid.spaced_label else grid


def _is_from_uniq(lines: Grid) -> bool:
    """`uniq -c` pads its counts to seven places, or four on BSD. Its labels may be numbers, or hold any separator."""
    found = [_PADDED_COUNT.match(line) for line in lines.head_text.splitlines() if line]
    padded = [match for match in found if match]
    if len(padded) < max(2, len(found)) or {match.end() for match in padded if match[1]} not in ({8}, {5}):
        return False
    matrix = all(re.fullmatch(r"\d+(?:\s+\d+){2,}", row.cells[0]) for row in lines.head)
    return not matrix and not is_index([match[2].decode() for match in padded])


def _data_rows(grid: Grid) -> list[list[str]]:
    """The head less its first lines, where titles are."""
    rows = [row.cells for row in grid.head if not is_comment(row.cells)]
    return rows if len(rows) <= 3 and rows and rows[0][0][:1].isdigit() else rows[(len(rows) + 1) // 3 :]


def _likeliest(lines: Grid) -> Grid:
    texts = [cells[0] for cells in _data_rows(lines)]
    if not texts or _one_number_a_line(texts, [row.cells[0] for row in lines.head]):
        return lines
    best, best_score = lines, (0, 0.0)
    for separator in filter(None, SEPARATORS.values()):
        if separator in lines.head_text and best_score < (3, 1.0):
            grid = replace(lines, separator=separator)
            if (score := _score(grid)) > best_score:
                best, best_score = grid, score
    if best.separator and _is_log(best, texts, best_score[1]):
        name = next(name for name, separator in SEPARATORS.items() if separator == best.separator)
        lines.ledger.offer(f"Split the lines into columns at each {name}", separator=name)
        return lines
    return best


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


def _score(grid: Grid) -> tuple[int, float]:
    """How good a table the separator makes: a grade, and the share of rows that agree on their length."""
    rows = _data_rows(grid)
    split = [cells for cells in rows if len(cells) > 1]
    if not split or 2 * len(split) < len(rows):
        return 0, 0.0
    agreement = Counter(map(len, split)).most_common(1)[0][1] / len(rows)
    kinds = [[kind_of(cell) for cell in cells[:SAMPLED_CELLS] + cells[-1:]] for cells in split[:: len(split) // 20 + 1]]
    numeric = sum(Kind.NUMBER in row for row in kinds) >= len(kinds) / 2
    if numeric and grid.separator == b"\t" and len(split) >= 0.9 * len(rows):
        return 3, 1.0
    if grid.separator not in LOOSE:
        if numeric or agreement >= 0.8:
            return 3 if numeric else 1, agreement
        return int(grid.separator == b"\t"), 0.0
    ends_in_number = sum(row[-1] is Kind.NUMBER for row in kinds) >= 0.66 * len(kinds)
    if grid.separator == b":":
        pairs = ends_in_number and all(len(row) == 3 and row[0] is Kind.TEXT for row in kinds)
        return (1, 0.5) if pairs else (0, 0.0)
    if ends_in_number and len(split) >= 0.66 * len(rows):
        return 2, agreement
    quoted = grid.head_text.count(b'" "') >= len(rows)
    opens_typed = sum(row[0] in (Kind.NUMBER, Kind.DATE) for row in kinds) >= 0.9 * len(kinds)
    return (1, 0.6) if quoted or opens_typed or (numeric and agreement >= 0.95) else (0, 0.0)


def _is_log(grid: Grid, texts: list[str], agreement: float) -> bool:
    """Whether these are repeating items, such as 'Route 66' or 'Smith, Ann', that only look like columns."""
    rows = _data_rows(grid)
    distinct = len({tuple(row.cells) for row in grid.head})
    if distinct > 0.9 * len(grid.head) or all(kind_of(cells[0]) is not Kind.TEXT for cells in rows):
        return False
    with_counts = sum(len(cells) > 1 and kind_of(cells[-1]) is Kind.NUMBER for cells in rows)
    if 2 * with_counts >= len(rows) and any(role_of(row.cells[-1]) in COUNT_ROLES for row in grid.head[:10]):
        return False
    mark = grid.separator.decode()
    prose = grid.separator in LOOSE or (mark != "\t" and all(f"{mark} " in text for text in texts if mark in text))
    if mark == ";" and all(kind_of(cell) is not Kind.NUMBER for cells in rows for cell in cells):
        prose = prose or "__" in texts[0]
    first = grid.head[0].cells
    has_header = (
        len(first) > 1 and kind_of(first[-1]) is Kind.TEXT and all(kind_of(cells[-1]) is Kind.NUMBER for cells in rows)
    )
    worded = any(kind_of(cells[-1]) is Kind.TEXT for cells in rows)
    one_stem = len({row.cells[0] for row in grid.head}) == 1
    return (prose or agreement < 0.9) and not has_header and (len(grid.head) >= MIN_LOG_LINES or worded or one_stem)


def _with_spaced_labels(grid: Grid) -> Grid:
    """Unquoted labels may hold spaces. The counts are then the run of numbers that every row ends or starts with."""
    if b'" ' in grid.head_text:
        return grid
    if _STAMP_SPACE.search(grid.head_text):
        grid = replace(grid, text=_STAMP_SPACE.sub(b"T", grid.text))
    # A row of totals may leave columns empty, which spaces cannot show.
    full = [cells for cells in _data_rows(grid) if len(cells) > 1 and cells[0].lower() != "total"]
    rows = [[kind_of(cell) is not Kind.TEXT for cell in cells] for cells in full]
    worded = [row for row in rows if not all(row)]
    if 2 * len(worded) <= len(rows):
        return grid
    if [role_of(cell) in COUNT_ROLES for cell in grid.head[0].cells] == [False, True]:
        return replace(grid, spaced_label=(2, True))
    # Tools such as `wc` indent their counts, and the labels after them may well end in a number.
    indented = re.search(rb"(?m)^ +\d", grid.head_text) and not is_index([row.cells[0] for row in grid.head])
    for label_first in (False, True) if indented else (True, False):
        runs = sorted((row[::-1] if label_first else row).index(False) for row in worded)
        if numbers := runs[len(runs) // 10]:
            words = {len(row) - numbers for row in worded}
            names = [row.cells for row in grid.head[:10] if all(kind_of(cell) is Kind.TEXT for cell in row.cells)]
            # The same number of words in every row, each with a name above it: they are columns.
            if len(words) == 1 and max(words) > 1 and any(len(cells) == len(worded[0]) for cells in names):
                return grid
            return replace(grid, spaced_label=(numbers + 1, label_first))
    return grid
