"""Finds the table in a grid: its header, the titles above it and the data below."""

import re
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import pairwise, zip_longest

from unseen.errors import InputError
from unseen.readers.cells import SPOILT, Kind, extent, is_comment, is_index, kind_of, spell
from unseen.readers.grid import Grid, Row
from unseen.readers.options import ReadOptions
from unseen.readers.profile import TableProfile
from unseen.readers.vocabulary import CATEGORY_WORDS, COUNT_WORDS, Word, word_of

# Rows such as "Year, 2024" may stand above the header. It is looked for this far below the first of them.
MAX_PREAMBLE = 20
_CORNER_WORDS = (*CATEGORY_WORDS, Word.SAMPLE, Word.DATE)


class Head:
    """The first rows of a grid. Rows are known by their index in `grid.head`.

    `solid` are those that are neither comments nor lone cells in a wider table. Their lower half is taken to be data,
    and gives the table's `width`, its `first` column, and the `typed` columns, of numbers or dates. A header is then
    a row with words above those columns.
    """

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.rows = [row.cells for row in grid.head]
        cached_kind = cache(kind_of)
        self.row_kinds = [list(map(cached_kind, cells)) for cells in self.rows]
        self.filled = [len(cells) - cells.count("") for cells in self.rows]
        unmarked = [i for i, cells in enumerate(self.rows) if not is_comment(cells)]
        several = [i for i in unmarked if self.filled[i] > 1]
        self.least_filled = 2 if 3 * len(several) > len(unmarked) else 1
        self.solid = several if self.least_filled > 1 else unmarked
        self.lower = self.solid[len(self.solid) // 2 :]
        self.width = Counter(extent(self.rows[i]) for i in self.lower).most_common(1)[0][0] if self.lower else 1
        self.first, self.typed = self._typed_columns()

    def _typed_columns(self) -> tuple[int, dict[int, Kind]]:
        kinds = self._column_kinds(self.lower)
        if Kind.NUMBER not in kinds:  # In a tiny table, one mistyped count can be all of the lower half.
            kinds = self._column_kinds(self.solid[1:] or self.solid, self.solid[:1])
        first = next((column for column, kind in enumerate(kinds) if kind is not Kind.BLANK), 0)
        typed = [column for column, kind in enumerate(kinds) if kind in (Kind.NUMBER, Kind.DATE)]
        if self.least_filled == 1 and sum(Kind.TEXT in self.row_kinds[i] for i in self.lower) >= 3:
            return first, {}  # A log of codes, of which only some are all digits.
        # The first column may hold labels that look like numbers, so it tells nothing where others can.
        return first, {column: kinds[column] for column in typed if column > first or len(typed) == 1}

    def kinds_below(self, start: int) -> list[Kind]:
        return self._column_kinds([i for i in self.solid if i >= start] or list(range(start, len(self.rows))))

    def _column_kinds(self, rows: list[int], if_numbers: list[int] | None = None) -> list[Kind]:
        rows = rows + [i for i in if_numbers or [] if Kind.NUMBER in self.row_kinds[i]]
        kinds = []
        for column in zip_longest(*(self.row_kinds[i] for i in rows), fillvalue=Kind.BLANK):
            # On a tie, numbers win: a mistyped count is then refused, and not taken for a label.
            kind = max((Kind.NUMBER, Kind.DATE, Kind.TEXT), key=column.count)
            kinds.append(kind if kind in column else Kind.BLANK)
        return kinds

    def find_header(self, wanted: bool | None) -> tuple[int | None, int]:
        """The index in the head of the header, if there is one, and of the first row below it."""
        if (first_data := next(filter(self._is_data, self.solid), None)) is not None:
            header, start = self._header_near(first_data), first_data
        else:
            full = next((i for i in self.solid if extent(self.rows[i]) >= self.width), 0)
            header, start = self._text_header(), self._below_log_title() or full
        if header is None and wanted:
            header = start
        if header is None or wanted is False:
            return None, start if header is None else header
        return header, header + 1 + (self._is_units_row(header + 1) or self._has_corner_below(header))

    def _has_corner_below(self, header: int) -> bool:
        """pandas names the columns' axis in the corner, and the rows' axis alone on the next line."""
        if self.width < 3 or self.filled[header + 1 : header + 2] != [1]:
            return False
        words = {word_of(self.rows[i][0]) for i in (header, header + 1)}
        return len(words) == 2 and words <= set(_CORNER_WORDS)

    def _below_log_title(self) -> int:
        """A log's title is known by being words, above an empty line, where the items are single words."""
        head = self.grid.head
        gap = next((i for i in range(1, min(6, len(head))) if head[i].line > head[i - 1].line + 1), 0)
        spaced = [" " in cells[0] for cells in self.rows]
        return gap if self.width == 1 and all(spaced[:gap]) and 10 * sum(spaced[gap:]) < len(head) - gap else 0

    def _is_units_row(self, i: int) -> bool:
        if not self.typed or i == len(self.rows):
            return False
        kinds = self.row_kinds[i]
        unlabelled = kinds[0] is Kind.BLANK or self.rows[i][0].startswith(("#", "(", "["))
        return unlabelled and Kind.NUMBER not in kinds and Kind.DATE not in kinds

    def _is_data(self, i: int) -> bool:
        kinds = self.row_kinds[i]
        if self.grid.separator == " " and len(kinds) > self.width and Kind.TEXT in kinds:
            return False
        matches = sum(kinds[column] is kind for column, kind in self.typed.items() if column < len(kinds))
        return (matches > 0 or self._is_spoilt(i)) and not self._is_header(i)

    def _is_spoilt(self, i: int) -> bool:
        cells = [self.rows[i][column] for column in self.typed if column < len(self.rows[i])]
        return bool(cells) and all(map(SPOILT.fullmatch, cells)) and word_of(self.rows[i][0]) is Word.UNKNOWN

    def _is_header(self, i: int) -> bool:
        cells, kinds = self.rows[i], self.row_kinds[i]
        if i == 0 and cells == ["", "0"]:  # pandas' name for a Series that has none.
            return True
        if list(self.typed) == [0] and kinds[0] is Kind.BLANK and set(kinds[1:]) == {Kind.TEXT}:
            return [i] == self.solid[:1]  # Names of text columns, beside R's numbers of the rows.
        if kinds[self.first + 1 :].count(Kind.NUMBER) > max(
            1, len(self.typed), len(kinds) - 1
        ) / 2 + 1 or not self._spans_table(i):
            return False
        above = [(kinds[min(column, len(kinds) - 1)], kind) for column, kind in self.typed.items()]
        words = sum(found is not kind and found is not Kind.BLANK for found, kind in above)
        return words > 0 and words >= sum(found is kind for found, kind in above) and not self._is_spoilt(i)

    def _spans_table(self, i: int) -> bool:
        """A title is a lone cell or, cut at its spaces, too many. R's header is one cell short."""
        cells = self.rows[i]
        if self.grid.separator == " " and len(cells) > self.width + (cells[0] == "#"):
            return False
        is_lone = self.filled[i] == 1 < self.least_filled and any(cells[self.first : self.first + 1])
        is_full = self.filled[i] >= min(2, self.width - self.first - 1) and not is_lone
        return extent(cells) >= self.width - 1 and (
            is_full or (len(cells) == self.width - 1 and self.grid.quotes_names)
        )

    def _known_words(self, i: int) -> int:
        return sum(word_of(cell) is not Word.UNKNOWN for cell in self.rows[i][:20] if cell[1:])

    def _header_near(self, start: int) -> int | None:
        best = max(filter(self._is_header, range(start)), key=self._standing, default=None)
        if best is not None and self._known_words(best) > 1:
            return best
        for i in range(start + 1, min(start + MAX_PREAMBLE, len(self.rows) - 1)):
            wider = self.filled[i] > max(self.filled[start:i])
            if self._is_header(i) and i in self.solid and (wider or self._known_words(i) > 1):
                return i
        if self._is_numeric_header(start) and (best is None or self.filled[best] < self.filled[start]):
            return start
        return best

    def _standing(self, i: int) -> tuple[bool, bool, bool, bool, int]:
        """The last row of names wins, unless it is a row of units or a mistyped one below a real header."""
        cells, columns = self.rows[i], self.width - self.first
        names_counts = self.filled[i] >= columns and any(word_of(cell) in COUNT_WORDS for cell in cells[:20])
        varied = 2 * len(set(cells[1:])) > columns - 1
        return names_counts, varied, self._known_words(i) > 1, not is_comment(cells), i

    def _is_numeric_header(self, i: int) -> bool:
        """Samples are often named by years or numbers, such as 10317.0001."""
        cells = self.rows[i]
        numbers = [float(cell) for cell in cells if re.fullmatch(r"[0-9]{1,15}(?:\.[0-9]+)?", cell)]
        below = [self.rows[j] for j in self.solid if j > i]
        # Plots are numbered afresh under each name in a row of merged cells.
        grouped = i > 0 and not self.rows[i - 1][0] and word_of(cells[0]) in _CORNER_WORDS
        if not below or not numbers or (len(set(numbers)) < len(numbers) and not grouped):
            return False
        corner = "".join(cells[self.first : self.first + 1])
        if (not corner or len(cells) == self.width - 1 > 1) and all(
            any(row[self.first : self.first + 1]) for row in below
        ):
            return min(map(len, below)) >= self.width
        return kind_of(corner) is Kind.TEXT and _name_samples(corner, numbers)

    def _text_header(self) -> int | None:
        """Where every column is text, a header is known by its words, or by being unlike the rows below."""
        full = [i for i in self.solid[:MAX_PREAMBLE] if extent(self.rows[i]) >= self.width]
        below = {i: self._cells_below(i) for i in full[:5]}
        unique = [i for i, cells in below.items() if not cells.intersection(filter(None, self.rows[i]))]
        if self.width - self.first == 1:
            titled = [i for i in unique if all(" " in self.rows[j][self.first % len(self.rows[j])] for j in range(i))]
            return next((i for i in titled if word_of(self.rows[i][self.first]) in CATEGORY_WORDS + COUNT_WORDS), None)
        named = max(unique, key=lambda i: (self._known_words(i), -i), default=None)
        if named is not None and self._known_words(named):
            return named
        repeats = bool(full) and len(below[full[0]]) < len(self.rows) - full[0]
        return full[0] if repeats and full[0] in unique else None

    def _cells_below(self, i: int) -> set[str]:
        """A table's header may come again, but a log's would then be an item."""
        return {cell for row in self.rows[i + 1 :] if self.width == 1 or row != self.rows[i] for cell in row}

    def names(self, header: int) -> list[str]:
        names = list(self.rows[header])
        if self._has_corner_below(header):
            names[0] = self.rows[header + 1][0]
        names[0] = names[0].removeprefix("#").strip() or names[0]
        # R leaves out the name of the column of row names.
        unnamed_last = extent(names) == self.width - 1 and all(len(self.rows[i]) >= self.width for i in self.lower)
        has_row_names = len(names) < self.width or all(self.row_kinds[i][0] is Kind.TEXT for i in self.lower)
        numbered = is_index([self.rows[i][0] for i in self.solid if i > header])
        if unnamed_last and names[0] and (numbered or (has_row_names and word_of(names[0]) not in _CORNER_WORDS)):
            return ["", *names[: self.width - 1]]
        return names + [""] * (self.width - len(names) if unnamed_last else 0)


def _name_samples(corner: str, numbers: list[float]) -> bool:
    years = 1900 <= min(numbers) <= max(numbers) <= 2100
    if word_of(corner) in _CORNER_WORDS:
        return years or len(numbers) > 1
    steps = {after - before for before, after in pairwise(numbers)}
    return min(steps, default=0) > 0 if years else steps == {1} and len(numbers) >= 4


def profile(grid: Grid, options: ReadOptions, header_line: int | None = None) -> TableProfile:
    """`header_line` is for a format that says where its header is."""
    if not grid.head or (grid.names is None and all(is_comment(row.cells) for row in grid.head)):
        raise InputError("The file has no data. Give one count a line, or labels with their counts.")
    if header_line is None and (run := _run_of_numbers(grid, options)):
        return run
    head = Head(grid)
    header, start = _header(head, options, header_line)
    rows = [row for row in grid.head[start:] if grid.origin == "values" or not is_comment(row.cells)]
    if not rows:
        raise InputError("There is a header but no rows of data below it. Add the counts, or the items, one a row.")
    width = max(Counter(len(row.cells) for row in rows).most_common(1)[0][0], head.width)
    names = list(grid.names or [""] * width) if header is None else head.names(header)
    table = TableProfile(
        grid,
        [re.sub(r"^Unnamed: \d+$", "", name) for name in names],  # As pandas calls a column that had no name.
        (head.kinds_below(start) + [Kind.BLANK] * len(names))[: len(names)],
        rows,
        titles=grid.head[: start if header is None else header],
        header_line=None if header is None else grid.head[header].line,
    )
    _mark_checklist(table)
    return table if header is None else _with_one_header(table, grid.head[header], options)


def _header(head: Head, options: ReadOptions, line: int | None) -> tuple[int | None, int]:
    if line is not None:
        return (index := [row.line for row in head.grid.head].index(line)), index + 1
    if head.grid.names is not None or (options.layout == "baskets" and not options.header):
        return None, 0
    return head.find_header(options.layout == "lists" or options.header)


def _with_one_header(table: TableProfile, header: Row, options: ReadOptions) -> TableProfile:
    if len(table.names) < 2 or not (again := [row.line for row in table.rows if row.cells == header.cells]):
        return table
    rest = table.grid.without(lambda line, row: line > header.line and list(map(spell, row)) == header.cells)
    return replace(profile(rest, options, header.line), header_again=again[0])


def _mark_checklist(table: TableProfile) -> None:
    """Columns of x or TRUE are then numbers."""
    filled = [column for column in table.columns if column.kind is not Kind.BLANK]
    marked = [column for column in filled if column.number and column.kind is Kind.TEXT and column.has_only_marks]
    # Records also have columns of yes and no, but nothing that names each row.
    if len(table.columns) > 2 and 2 * len(marked) >= len(filled) > 0 and filled[0].repeats < 0.2:
        table.is_checklist = True
        for column in marked:
            column.kind = table.kinds[column.number] = Kind.NUMBER


def _run_of_numbers(grid: Grid, options: ReadOptions) -> TableProfile | None:
    """Numbers on one line, or wrapped unevenly over several."""
    if not grid.separator or options.layout not in (None, "counts", "frequencies") or options.header:
        return None
    rows = [row for row in grid.head if not is_comment(row.cells)]
    start = next((i for i, row in enumerate(rows[:10]) if extent(row.cells) > 1 and _mostly_numbers(row.cells)), None)
    if start is None or not all(_is_title(row.cells, len(rows[start].cells)) for row in rows[:start]):
        return None
    if len(rows) > start + 1 and not _is_wrapped([row.cells for row in rows[start:]], grid.separator):
        return None
    cells = [Row(line, [cell]) for line, cells in rows[start:] for cell in filter(None, cells[:200_000])]
    return TableProfile(grid, [""], [Kind.NUMBER], cells, rows[:start], is_run=True)


def _is_title(cells: list[str], width: int) -> bool:
    """Words that are too few or too many to be a header."""
    return kind_of(cells[0]) is Kind.TEXT and (extent(cells) == 1 or abs(extent(cells) - width) > 1)


def _is_wrapped(rows: list[list[str]], separator: str) -> bool:
    widths, ends = list(map(len, rows)), [bool(cells[-1]) for cells in rows]
    runs_on = separator == "," and ends[-1] and not any(ends[:-1])
    uneven = len(set(widths)) > 1 and max(widths) > 2 and 3 * widths.count(2) < 2 * len(widths)
    short_header = len(widths) > 2 and set(widths[1:]) == {widths[0] + 1}
    return (uneven or runs_on) and not short_header and all(map(_mostly_numbers, rows))


def _mostly_numbers(cells: list[str]) -> bool:
    kinds = [kind_of(cell) for cell in cells[:50] if cell]
    return bool(cells[0]) and kinds[0] is Kind.NUMBER and 2 * kinds.count(Kind.NUMBER) > len(kinds)
