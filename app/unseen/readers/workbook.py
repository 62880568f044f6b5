"""A workbook's sheets: their size, and which of them holds the counts."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, Self

from unseen.errors import InputError, Offer, Question
from unseen.readers.account import Intake, damaged, listing, quote
from unseen.readers.cells import spell
from unseen.readers.grid import Grid

CHUNK_BYTES = 1 << 22
SCORED_ROWS = 200
_COUNTS_SHEET = re.compile(r"count|abund|spe|otu|asv", re.IGNORECASE)
_OTHER_SHEET = re.compile(r"meta|env|read ?me|info|notes|summary|legend|design|trait|site", re.IGNORECASE)
_XLSX_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Za-z]{1,3})(\d{1,10})"[^>/]*>')
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(?=[\s>/])([^>]*)>")
_ODS_REPEATS = re.compile(rb'number-(?:rows|columns)-repeated="(\d{1,18})"')


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return not {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.isdisjoint(archive.namelist())


def check_extents(archive: zipfile.ZipFile, intake: Intake) -> None:
    """One stray cell far out would have the library ask for gigabytes, so measure every sheet first."""
    with damaged("workbook"):
        for name in archive.namelist():
            measure = _ods_cells if name == "content.xml" else _xlsx_cells
            cells = measure(_whole_tags(archive, name)) if name.endswith(".xml") else 0
            intake.check_held(cells, "Counting every cell up to its last, a sheet has")


def _whole_tags(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    with archive.open(name) as member:
        rest = b""
        while chunk := member.read(CHUNK_BYTES):
            whole, _, tail = chunk.rpartition(b">")
            yield rest + whole + b">"
            rest = tail


def _xlsx_cells(chunks: Iterator[bytes]) -> int:
    rows = columns = 0
    for chunk in chunks:
        if cells := _XLSX_CELL.findall(chunk):
            letters, numbers = map(set, zip(*cells, strict=True))
            rows = max(rows, *map(int, numbers))
            for name in letters:
                columns = max(columns, sum((letter & 31) * 26**place for place, letter in enumerate(name[::-1])))
    return rows * columns


def _ods_cells(chunks: Iterator[bytes]) -> int:
    """The cells of all sheets, which the library loads together."""
    total = row = column = rows = columns = 0
    for tag, attributes in (found for chunk in chunks for found in _ODS_TAG.findall(chunk)):
        times = int(match[1]) if (match := _ODS_REPEATS.search(attributes)) else 1
        if tag == b"table":
            total, row, rows, columns = total + rows * columns, 0, 0, 0
        elif tag == b"table-row":
            row, column = row + times, 0
        else:
            column += times
            if b"value" in attributes:
                rows, columns = row, max(columns, column)
    return total + rows * columns


class _Evidence(NamedTuple):
    """That a sheet holds the counts."""

    # 1 if it is named as counts are, and -1 if as something else.
    name: int
    height: int
    # Roughly how many cells could be data: whole numbers, and at a discount text, which may be records.
    size: float
    is_numeric: bool

    @classmethod
    def of(cls, title: str, sheet: Any) -> Self:
        rows = list(islice(sheet.iter_rows(), sheet.start[0], sheet.start[0] + SCORED_ROWS))
        cells = [cell for row in rows for cell in row if cell != ""]
        whole = sum(isinstance(cell, int | float) and cell % 1 == 0 for cell in cells)
        size = (whole + (len(cells) - whole) / 4) * sheet.height / max(1, len(rows))
        name = bool(_COUNTS_SHEET.search(title)) - bool(_OTHER_SHEET.search(title))
        return cls(name, sheet.height, size, 3 * whole > len(cells))

    def rivals(self, best: Self) -> bool:
        """Size alone rules out only text. Names decide if both speak, or one does and the sizes agree."""
        is_ruled_out = best.name - self.name + (best.size > self.size) >= 2
        return self.height > 2 and not is_ruled_out and (self.is_numeric or 5 * self.size > best.size)


def read_sheets(content: bytes, intake: Intake, for_counts: bool) -> tuple[Grid, dict[str, Grid]]:
    """The sheet with the counts, and the others by name. A hidden sheet is read only if an option names it."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with damaged("workbook"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets, options = {}, intake.options
        named = {name.strip().casefold() for name in (options.sheet, options.metadata_sheet) if name}
        for about in book.sheets_metadata:
            # Whoever uploads a workbook may not know what its hidden sheets hold.
            wanted = about.visible == SheetVisibleEnum.Visible or about.name.strip().casefold() in named
            if wanted and about.typ == SheetTypeEnum.WorkSheet and (sheet := _sheet(book, about.name)).height:
                sheets[about.name] = _Evidence.of(about.name, sheet)
    if not sheets:
        raise InputError("Every visible sheet is empty. Put the counts on one, or name a hidden one as the `sheet`.")
    likely = _likely({name: each for name, each in sheets.items() if name != options.metadata_sheet} or sheets)
    if len(likely) > 1 and for_counts and not options.sheet:
        # No sheet has been read yet, so the options that were given are meant for whichever is chosen.
        offers = [Offer(label=f"Read the sheet {quote(n)}", options=options.given() | {"sheet": n}) for n in likely]
        raise Question(f"The sheets {listing(likely)} could each hold the counts. Choose one, or set `sheet`.", offers)
    name = intake.pick("sheet", "sheet", list(sheets), likely[0])
    intake.recognise("Workbook")
    intake.describe(f"Sheet {quote(name)}.")
    grids = {title: Grid.of_rows(partial(_rows, book, title), origin="sheet") for title in sheets}
    return grids.pop(name), grids


def _likely(sheets: dict[str, _Evidence]) -> list[str]:
    """The first sheet that has about the most in its favour, and then its rivals."""
    scores = {name: each.size * {1: 3, 0: 1, -1: 0.1}[each.name] for name, each in sheets.items()}
    best = next(name for name, score in scores.items() if 2 * score >= max(scores.values()))
    return [best, *(name for name, each in sheets.items() if name != best and each.rivals(sheets[best]))]


def _sheet(book: Any, name: str) -> Any:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _rows(book: Any, name: str) -> Iterator[list[str]]:
    with damaged("workbook"):
        sheet = _sheet(book, name)
        # The rows start at the top of the sheet, but at its first used column. An error is spelled as Excel shows it.
        margin = [""] * (sheet.start or (0, 0))[1]
        for row in sheet.iter_rows(preserve_errors=True):
            yield margin + [spell(getattr(cell, "value", cell)) for cell in row]
