"""Compressed files and archives, opened within the limit on unpacked size, and bytes as text."""

import gzip
import io
import re
import zipfile

from bs4 import UnicodeDammit

from unseen.errors import InputError
from unseen.readers.ledger import Ledger, damaged

CHUNK_BYTES = 1 << 22
_OTHER_FILES = {
    rb"%PDF-": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"PAR1[\x00-\x1f]|ARROW1": "a Parquet or Arrow file",
    rb"RD[XA][23]\n|X\n\x00\x00\x00": "an R data file",
    rb"SQLite format 3\x00": "an SQLite database",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "compressed with something other than gzip or zip",
    rb"(?i)\s*<(?:!doctype|html|\?xml)|\{\\rtf": "a web page, XML or rich text",
    rb"(?:>.*\r?\n[ACGTUN]{20}|@.*\r?\n[ACGTUN]{20,}\r?\n\+)": "FASTA or FASTQ, whose sequences have yet to be counted",
}


def gunzip(content: bytes, ledger: Ledger) -> bytes:
    unpacked = io.BytesIO()
    with damaged("gzip file"), gzip.open(io.BytesIO(content)) as stream:
        while chunk := stream.read(CHUNK_BYTES):
            ledger.check_unpacked(unpacked.tell() + len(chunk))
            unpacked.write(chunk)
    return unpacked.getvalue()


def open_zip(content: bytes, ledger: Ledger) -> zipfile.ZipFile:
    with damaged("workbook or zip archive"):
        archive = zipfile.ZipFile(io.BytesIO(content))
    ledger.check_unpacked(sum(member.file_size for member in archive.infolist()))
    return archive


def extract(archive: zipfile.ZipFile, name: str) -> bytes:
    # Asking for the stated size keeps a member that understates it from being unpacked whole.
    with damaged("workbook or zip archive"), archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)


def as_text(content: bytes) -> bytes:
    """UTF-8 in which every line ends in one newline."""
    for pattern, kind in _OTHER_FILES.items():
        if re.match(pattern, content[:2000]):
            raise InputError(f"The file is {kind}. Export its counts as CSV, TSV, a workbook or JSON.")
    text = (UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or "").encode()
    if b"\0" in text:
        raise InputError(
            "The file is not text in UTF-8, Windows-1252 or UTF-16 with a byte-order mark, nor a workbook or another "
            "known format. Save it as 'CSV UTF-8'."
        )
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # Excel's hint of the separator, and the fence around text copied from a chat. Their lines stay, empty.
    if wrapper := re.match(rb"sep=.\n|```\w*\n", text):
        text = text[wrapper.end() - 1 :].rstrip().removesuffix(b"```")
    return text if text.endswith(b"\n") else text.removesuffix(b"\x1a") + b"\n"
