"""Workbooks: xlsx, xls and ods. One sheet holds the counts, and others may describe its samples."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from unseen.errors import InputError
from unseen.readers.account import listing, quote
from unseen.readers.cells import spell
from unseen.readers.grid import Grid
from unseen.readers.intake import Intake, damaged

CHUNK_BYTES = 1 << 22
SCORED_ROWS = 200
_DATA_SHEET = re.compile(r"data|count|abund|spe|otu|asv", re.IGNORECASE)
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


def read_sheets(content: bytes, intake: Intake) -> tuple[Grid, dict[str, Grid]]:
    """The sheet with the counts, and the others by name. A hidden sheet is read only if an option names it."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with damaged("workbook"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        scores, options = {}, intake.options
        named = {name.strip().casefold() for name in (options.sheet, options.metadata_sheet) if name}
        for about in book.sheets_metadata:
            # Whoever uploads a workbook may not know what its hidden sheets hold.
            wanted = about.visible == SheetVisibleEnum.Visible or about.name.strip().casefold() in named
            if wanted and about.typ == SheetTypeEnum.WorkSheet and (sheet := _sheet(book, about.name)).height:
                weight = 3 if _DATA_SHEET.search(about.name) else 0.1 if _OTHER_SHEET.search(about.name) else 1
                weight = 0.1 if "meta" in about.name.lower() else weight
                scores[about.name] = _score(sheet) * weight * (about.name != options.metadata_sheet)
    if not scores:
        raise InputError("Every visible sheet is empty. Put the counts on one, or name a hidden one as the `sheet`.")
    likely = [name for name, score in scores.items() if 2 * score >= max(scores.values())]
    name = intake.pick("sheet", "sheet", list(scores), likely[0])
    intake.recognise("Workbook")
    intake.describe(f"Sheet {quote(name)}.")
    if len(likely) > 1 and not intake.options.sheet:
        intake.note("other_sheets", f"Only the sheet {quote(name)} was read. {listing(likely[1:])} may also hold data.")
    grids = {title: Grid.of_rows(partial(_rows, book, title), origin="sheet") for title in scores}
    return grids.pop(name), grids


def _sheet(book: Any, name: str) -> Any:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _rows(book: Any, name: str) -> Iterator[list[str]]:
    with damaged("workbook"):
        sheet = _sheet(book, name)
        # The rows start at the top of the sheet, but at its first used column. An error is spelled as Excel shows it.
        margin = [""] * (sheet.start or (0, 0))[1]
        for row in sheet.iter_rows(preserve_errors=True):
            yield margin + [spell(getattr(cell, "value", cell)) for cell in row]


def _score(sheet: Any) -> float:
    """Roughly how many cells could be data: whole numbers, and at a discount text, which may be records."""
    rows = list(islice(sheet.iter_rows(), sheet.start[0], sheet.start[0] + SCORED_ROWS))
    score = sum(
        0.25 * bool(cell) if isinstance(cell, str) else 1 if isinstance(cell, int | float) and cell % 1 == 0 else 0.1
        for row in rows
        for cell in row
    )
    return float(score * sheet.height / max(1, len(rows)))
