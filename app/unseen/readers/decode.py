"""Opens a file by its first bytes: unpacks it, and gives its text, its table, or the files with the counts."""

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
from pathlib import PurePosixPath
from typing import IO, Any, cast

from unseen.errors import InputError
from unseen.readers.account import Intake, damaged, quote
from unseen.readers.formats import biom, darwin
from unseen.readers.grid import BATCH_CELLS, Grid
from unseen.readers.inputs import Source
from unseen.readers.reading import Stated
from unseen.readers.tally import Tally
from unseen.readers.text import Text, decoded
from unseen.readers.workbook import CHUNK_BYTES, check_extents, is_workbook, read_sheets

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
            intake.check_size(sum(member.file_size for member in archive.infolist()), is_workbook(archive))
            if is_workbook(archive):
                check_extents(archive, intake)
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
        grid, sheets = read_sheets(file.whole(intake), intake, for_counts)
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
