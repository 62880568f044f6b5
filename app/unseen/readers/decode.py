"""Opens a file by its first bytes: unpacks it, and gives its text, its table, or the sheet or files with the counts."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple, Self, cast

from unseen.errors import InputError, Offer, Question
from unseen.readers.account import Intake, damaged, listing, quote
from unseen.readers.cells import spell
from unseen.readers.formats import biom, darwin
from unseen.readers.grid import BATCH_CELLS, Grid
from unseen.readers.inputs import Source
from unseen.readers.reading import Stated
from unseen.readers.tally import Tally
from unseen.readers.text import Text, decoded

MAX_WRAPPINGS = 3
_COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_OTHER_FILES = {
    rb"%PDF-": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"ARROW1": "an Arrow file",
    rb"RD[XA][23]\n|X\n\x00\x00\x00": "an R data file",
    rb"SQLite format 3\x00": "an SQLite database",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|(?s:.{257})ustar[\x00 ]": "packed with something other than zip or gzip",
    rb"(?i)\s*<(?:!doctype|html|\?xml)|\{\\rtf": "a web page, XML or rich text",
    rb"(?:>.*\r?\n[ACGTUN]{20}|@.*\r?\n[ACGTUN]{20,}\r?\n\+)": "FASTA or FASTQ, whose sequences have yet to be counted",
}
_NOT_COUNTS = re.compile(r"read.?me|licen[cs]e|citation|meta|env|mapping|taxonomy|manifest", re.IGNORECASE)
CHUNK_BYTES = 1 << 22
SCORED_ROWS = 200
_COUNTS_SHEET = re.compile(r"count|abund|spe|otu|asv", re.IGNORECASE)
_OTHER_SHEET = re.compile(r"meta|env|read ?me|info|notes|summary|legend|design|trait|site", re.IGNORECASE)
_XLSX_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Za-z]{1,3})(\d{1,10})"[^>/]*>')
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(?=[\s>/])([^>]*)>")
_ODS_REPEATS = re.compile(rb'number-(?:rows|columns)-repeated="(\d{1,18})"')


@dataclass(frozen=True)
class File:
    """Bytes that can be read from their start any number of times."""

    name: str
    opened: Callable[[], IO[bytes]]

    @classmethod
    def of(cls, source: Source, intake: Intake) -> "File":
        content = source.content
        if isinstance(content, bytes):
            return cls(source.filename, partial(io.BytesIO, content))
        return cls(source.filename, lambda: intake.files.enter_context(content.open("rb")))

    def whole(self, intake: Intake) -> bytes:
        stream, content = self.opened(), io.BytesIO()
        with damaged("compressed file"):
            while chunk := stream.read(CHUNK_BYTES):
                intake.check_size(content.tell() + len(chunk), loaded=True)
                content.write(chunk)
        return content.getvalue()


@dataclass(frozen=True)
class Decoded:
    """What holds the counts, or several files that do, and other sheets or files that came with it."""

    content: Text | Grid | Stated | Tally | list[File]
    name: str
    beside: dict[str, Grid | File] = field(default_factory=dict)


def decode(file: File, intake: Intake, for_counts: bool = True) -> Decoded:
    beside: dict[str, Grid | File] = {}
    for _ in range(MAX_WRAPPINGS + 1):
        stream = file.opened()
        with damaged("compressed file"):
            start = stream.read(2000)
        if unpack := next((unpack for magic, unpack in _COMPRESSIONS.items() if re.match(magic, start)), None):
            file = File(file.name, partial(_unpacked, unpack, file))
        elif start.startswith(b"PK\x03\x04"):
            with damaged("workbook or zip archive"):
                archive = zipfile.ZipFile(file.opened())
            intake.check_size(sum(member.file_size for member in archive.infolist()), _is_workbook(archive))
            if _is_workbook(archive):
                _check_extents(archive, intake)
                break
            members = {name: File(name, partial(_member, archive, name)) for name in archive.namelist()}
            if artifact := _artifact(members, intake, for_counts):
                return Decoded(artifact if isinstance(artifact, Tally) else decoded(artifact.opened, intake), file.name)
            if occurrences := _darwin_core(members, intake):
                return Decoded(occurrences, file.name)
            chosen, beside = _members(archive, members, intake)
            if len(chosen) > 1:
                return Decoded(chosen, file.name, beside)
            file = chosen[0]
        else:
            break
    else:
        raise InputError("The file is an archive within archives. Unpack it, and give the table itself.")
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        grid, sheets = _read_sheets(file.whole(intake), intake, for_counts)
        return Decoded(grid, file.name, beside | sheets)
    if start.startswith(b"\x89HDF"):
        return Decoded(biom.read_hdf5(file.whole(intake), intake), file.name, beside)
    if re.match(rb"PAR1[\x00-\x1f]", start):
        return Decoded(_parquet(file.whole(intake), intake), file.name, beside)
    for pattern, kind in _OTHER_FILES.items():
        if re.match(pattern, start):
            raise InputError(f"The file is {kind}. Export its counts as CSV, TSV, Parquet, a workbook or JSON.")
    return Decoded(decoded(file.opened, intake), file.name, beside)


def _darwin_core(members: dict[str, File], intake: Intake) -> Grid | Stated | None:
    description = next((name for name in members if PurePosixPath(name).name == "meta.xml"), None)
    if description is None or intake.options.sheet:
        return None
    folder = description.removesuffix("meta.xml")
    files = {name.removeprefix(folder): file.opened for name, file in members.items()}
    return darwin.read_archive(members[description].whole(intake), files, intake)


def _unpacked(unpack: Callable[..., Any], file: File) -> IO[bytes]:
    return cast(IO[bytes], unpack(file.opened()))


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    with damaged("zip archive"):
        return archive.open(name)


def _artifact(members: dict[str, File], intake: Intake, for_counts: bool) -> Tally | File | None:
    """The table in a QIIME 2 artifact, if the archive is one."""
    root = next(iter(members), "").split("/")[0]
    if f"{root}/metadata.yaml" not in members or f"{root}/VERSION" not in members:
        return None
    stated = re.search(rb"^type: *(.+)", members[f"{root}/metadata.yaml"].whole(intake), re.MULTILINE)
    kind = stated[1].decode(errors="replace").strip() if stated else "no stated type"
    table = members.get(f"{root}/data/{'feature-table.biom' if for_counts else 'taxonomy.tsv'}")
    if table and not for_counts:
        return table
    if not table or re.search("Composition|Percentile|Balance|Normalized|Design", kind):
        wanted = "counts. Give the FeatureTable[Frequency], often 'table.qza'" if for_counts else "a taxonomy"
        raise InputError(f"This QIIME 2 file holds {quote(kind)}, not {wanted}.")
    tally = biom.read_hdf5(table.whole(intake), intake, presence="PresenceAbsence" in kind)
    intake.recognise("QIIME 2 artifact", "reads", "features")
    return tally


def _header(file: File) -> tuple[bytes, int] | None:
    """The first name and the width of a first line of words. Related tables differ in these, and samples do not."""
    with damaged("zip archive"):
        cells = re.split(rb"[,;\t]", file.opened().readline(2000).strip().lower())
    worded = len(cells) > 1 and all(re.fullmatch(rb'"?[a-z][ -~]*', cell) for cell in cells)
    return (cells[0], len(cells)) if worded else None


def _tables(archive: zipfile.ZipFile, names: list[str], described_by: str | None) -> tuple[list[str], str, list[str]]:
    """The files that may hold counts, the likeliest, and those that may be further samples beside it."""
    paths = {name: PurePosixPath(name) for name in names}
    tables = [name for name in names if not _NOT_COUNTS.search(paths[name].name) and name != described_by] or names
    # A Darwin Core archive keeps what was seen in its table of occurrences.
    occurrences = [name for name in names if paths[name].stem.lower() in ("occurrence", "occurrences")]
    largest = max(occurrences or tables, key=lambda name: archive.getinfo(name).file_size)
    alike = sorted(name for name in tables if paths[name].suffix == paths[largest].suffix)
    return tables, largest, [] if occurrences else alike


def _members(archive: zipfile.ZipFile, members: dict[str, File], intake: Intake) -> tuple[list[File], dict[str, Any]]:
    """The file to read, or several of one kind, and those that may describe the samples."""
    names = [name for name in members if not name.endswith("/") and "/." not in f"/{name}"]
    if not names or "[Content_Types].xml" in names:
        raise InputError("The file is an empty archive, or a document that is not a workbook. Save the table as CSV.")
    tables, largest, alike = _tables(archive, names, intake.options.metadata_sheet)
    beside = {name: members[name] for name in names if name not in tables and "meta.xml" not in name}
    if len(alike) > 1 and len(set(filter(None, (_header(members[n]) for n in alike[:20])))) < 2:
        if not intake.options.sheet:
            for name in alike[:20]:
                intake.offer(f"Read only the file {quote(name)}", sheet=name)
            return [members[name] for name in alike], beside
        intake.offer("Read every file, each as a sample", sheet=None)
    name = intake.pick("sheet", "file", names, largest)
    intake.describe(f"File {quote(name)} of the archive.")
    return [members[name]], {other: members[other] for other in names if other not in (name, "meta.xml")}


_forked_with_polars: list[bool] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _forked_with_polars.append("polars" in sys.modules))


def _parquet(content: bytes, intake: Intake) -> Grid:
    if any(_forked_with_polars):
        raise InputError(
            "Parquet is read by Polars, which hangs in a process forked from one that has used it. Start the "
            "processes with multiprocessing.get_context('spawn'), or read the file before forking."
        )
    import polars as pl

    with damaged("Parquet file"):
        frame = pl.scan_parquet(io.BytesIO(content))
        schema, height = frame.collect_schema(), frame.select(pl.len()).collect().item()
    intake.check_cells(height * len(schema))
    # pandas writes its index last. One with no name only numbers the rows, unless it holds words.
    index = [name for name in schema if name.startswith("__index_level_")]
    names = [name for name in index if not schema[name].is_integer()]
    names += [name for name in schema if name not in index and not schema[name].is_nested()]
    columns = [pl.nth(list(schema).index(name)) for name in names]

    def rows() -> Iterator[Sequence[Any]]:
        step = 1 + 40 * BATCH_CELLS // max(1, len(names))
        with damaged("Parquet file"):
            for start in range(0, height, step):
                yield from frame.select(columns).slice(start, step).collect().iter_rows()

    intake.recognise("Parquet")
    return Grid.of_rows(rows, names=["" if name in index else name for name in names])


def _is_workbook(archive: zipfile.ZipFile) -> bool:
    return not {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.isdisjoint(archive.namelist())


def _check_extents(archive: zipfile.ZipFile, intake: Intake) -> None:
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


def _read_sheets(content: bytes, intake: Intake, for_counts: bool) -> tuple[Grid, dict[str, Grid]]:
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
