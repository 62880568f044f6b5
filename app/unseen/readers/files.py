"""Finds the reader for a file, by its content."""

from collections.abc import Callable

from unseen.errors import InputError
from unseen.readers.formats import biom, clonotypes, estimates, json_file, kraken, mothur, profiles, qiime, workbook
from unseen.readers.formats.typed import read_typed
from unseen.readers.ledger import Ledger, quote
from unseen.readers.tables.delimited import delimited
from unseen.readers.tables.grid import Grid
from unseen.readers.tables.layouts import read_grid
from unseen.readers.tables.printed import without_frame
from unseen.readers.tally import Tally
from unseen.readers.unpack import as_text, extract, gunzip, open_zip

GZIP, ZIP, XLS, HDF5 = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x89HDF"
MAX_WRAPPINGS = 3
# Each returns None for a grid that is not in its format.
GRID_READERS: tuple[Callable[[Grid], Tally | None], ...] = (
    mothur.read_shared,
    mothur.read_edited_shared,
    mothur.read_abundances,
    mothur.read_tax_summary,
    kraken.read_report,
    kraken.read_assignments,
    profiles.read_bracken,
    profiles.read_clades,
    clonotypes.read_airr,
    clonotypes.read_immunarch,
    qiime.read_classic_table,
    estimates.read_estimates,
)


def read_file(content: bytes, ledger: Ledger) -> Tally:
    found = _open(content, ledger)
    if isinstance(found, Tally):
        return found
    # Whoever names the label columns wants the file read as a plain table.
    for reader in () if ledger.options.label_columns or ledger.options.layout == "log" else GRID_READERS:
        if tally := reader(found):
            return tally
    return read_grid(found)


def _open(content: bytes, ledger: Ledger) -> Tally | Grid:
    for _ in range(MAX_WRAPPINGS):
        if content.startswith(GZIP):
            content = gunzip(content, ledger)
        elif content.startswith(ZIP):
            archive = open_zip(content, ledger)
            if root := biom.artifact_root(archive):
                return biom.read_artifact(archive, root, ledger)
            if workbook.is_workbook(archive):
                workbook.check_extents(archive, ledger)
                return workbook.read_sheet(content, ledger)
            members = [name for name in archive.namelist() if not name.endswith("/") and "/." not in f"/{name}"]
            if not members or "[Content_Types].xml" in members:
                raise InputError(
                    "The file is an empty archive, or a document that is not a workbook. Save the table as CSV."
                )
            largest = max(members, key=lambda name: archive.getinfo(name).file_size)
            name = ledger.choose("sheet", "file", members, largest)
            ledger.describe(f"File {quote(name)} of the archive.")
            content = extract(archive, name)
        elif content.startswith(XLS):
            return workbook.read_sheet(content, ledger)
        elif content.startswith(HDF5):
            return biom.read_biom_hdf5(content, ledger)
        else:
            text = as_text(content)
            if json_file.is_json(text, ledger):
                return json_file.read_json(text, ledger)
            return read_typed(text, ledger) or delimited(without_frame(text, ledger), ledger)
    raise InputError("The file is an archive within archives. Unpack it, and give the table itself.")
