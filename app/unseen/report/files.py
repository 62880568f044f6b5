"""A whole result as one file."""

import hashlib
import io
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from markupsafe import Markup

from unseen.analysis.decide import replanned
from unseen.analysis.libraries import extend_at_least
from unseen.analysis.options import Questions
from unseen.analysis.results import Result
from unseen.report import tidy
from unseen.report.assets import STATIC, plotly_js
from unseen.report.compose import main_page, sample_page
from unseen.report.methods import bibtex_of, methods
from unseen.report.multiqc import multiqc
from unseen.report.notes import worded
from unseen.report.page import Page
from unseen.report.plans import answered, stored_plan
from unseen.report.sections import samples
from unseen.report.table import csv_blocks

# The offline file may run its own scripts, and reach nothing.
OFFLINE_POLICY = "default-src 'none'; script-src {hashes}; style-src 'unsafe-inline'; img-src data: blob:"
# Past this many samples, the offline file has pages only for those analysed in full.
MOST_OFFLINE_PAGES = 100
# And past this many, only the first rows of its tables.
MOST_OFFLINE_ROWS = 2000
# A larger workbook would be slow to write and to open. A table that does not fit is left to the CSV files.
MOST_WORKBOOK_CELLS = 1_000_000
MOST_SHEET_COLUMNS = 2**14


def asking(result: Result, questions: Questions) -> Result:
    """The result as if these had been the planner's questions in its options."""
    options = result.options.model_copy(update=dict(questions))
    if options == result.options:
        return result

    planned = [replanned(sample, questions, options.level) for sample in result.all_samples]
    changes = {"samples": planned[: len(result.samples)], "pooled": result.pooled and planned[-1]}
    asked = result.model_copy(update={"options": options, **changes})
    extend_at_least(asked)
    if not any(map(stored_plan, asked.all_samples)):
        # This raises, with the reason why there is none.
        answered(result, result.all_samples[-1], questions)
    return worded(asked)


def offline_result(result: Result) -> str:
    many = len(result.samples) > MOST_OFFLINE_PAGES
    keyed = samples.pages(result) if len(result.samples) > 1 else {}
    own = [sample_page(result, key, sample) for key, sample in keyed.items() if not (many and sample.brief)]
    main = main_page(result)
    return offline_file([main.shortened() if len(result.samples) > MOST_OFFLINE_ROWS else main, *own], result)


def offline_file(pages: Sequence[Page], result: Result | None = None) -> str:
    """HTML that needs no server. Pages after the first are folded."""
    # The templates are slow to load, and no other file needs them.
    from unseen.report.html import render

    scripts = [path.read_text(encoding="utf-8") for path in (STATIC / "result.js", plotly_js(), STATIC / "figures.js")]
    hashes = " ".join(f"'sha256-{b64encode(hashlib.sha256(script.encode()).digest()).decode()}'" for script in scripts)
    return render(
        "offline.html",
        None,
        result=result,
        pages=pages,
        policy=OFFLINE_POLICY.format(hashes=hashes),
        style=Markup((STATIC / "unseen.css").read_text(encoding="utf-8")),
        scripts=[Markup(script) for script in scripts],
    )


def zipped(tables: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[bytes]:
    """A zip of these tables' CSV, in blocks as it is written."""
    out = io.BytesIO()
    # Given no way to seek, ZipFile never goes back to what it has written.
    with ZipFile(SimpleNamespace(write=out.write, flush=out.flush), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in tables:
            with archive.open(f"{name}.csv", "w") as file:
                for block in content:
                    file.write(block)
                    yield out.getvalue()
                    out.truncate(out.seek(0))
    yield out.getvalue()


def csv_archive(result: Result) -> bytes:
    return b"".join(zipped((name, csv_blocks(tidy.rows_of(result, name))) for name in tidy.available(result)))


def workbook(result: Result) -> bytes:
    """A sheet for each tidy table, after one that lists them."""
    from xlsxwriter import Workbook

    out = io.BytesIO()
    with Workbook(out, {"constant_memory": True}) as book:
        bold, contents = book.add_format({"bold": True}), book.add_worksheet("contents")
        listed: list[Sequence[object]] = [("table", "holds")]
        room = MOST_WORKBOOK_CELLS
        for name, description in tidy.available(result).items():
            rows = tidy.rows_of(result, name)
            header = next(rows)
            most = room // len(header)
            body = list(islice(rows, most + 1))
            if len(body) > most or len(header) > MOST_SHEET_COLUMNS:
                description += f" It is too large for this workbook: take {name}.csv from the CSV files."
            else:
                _fill(book.add_worksheet(name), [header, *body], bold)
                room -= len(body) * len(header)
            listed.append((name, description))
        _fill(contents, listed, bold)
        contents.set_column(1, 1, 100)
    return out.getvalue()


def bibtex(result: Result) -> bytes:
    """Of the works that the main page's methods cite."""
    return bibtex_of(methods(result)).encode()


# Each file by the end of its address. A tidy table's is tables/NAME.csv.
WHOLE: dict[str, Callable[[Result], str | bytes]] = {
    "report.html": offline_result,
    "tables.zip": csv_archive,
    "tables.xlsx": workbook,
    "references.bib": bibtex,
    "unseen_mqc.json": multiqc,
    "result.json": Result.model_dump_json,
}


def paths(result: Result, with_input: bool = False) -> list[str]:
    """The files that a page offers and that no others make up, or only those that show metadata or the account."""
    tables = [name for name in tidy.available(result) if not with_input or name in ("samples", "units", "notes")]
    others = [] if with_input else ["references.bib", *["unseen_mqc.json"] * ("libraries" in tables)]
    return [*(f"tables/{name}.csv" for name in tables), "report.html", "tables.xlsx", *others]


def blocks(result: Result, path: str) -> Iterable[bytes]:
    if path not in WHOLE:
        return csv_blocks(tidy.rows_of(result, PurePosixPath(path).stem))
    content = WHOLE[path](result)
    return [content.encode() if isinstance(content, str) else content]


def _fill(sheet: Any, rows: Sequence[Sequence[object]], heading: object) -> None:
    """Text is written as text, which is never taken for a formula, a link or a date."""
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            if isinstance(value, str):
                sheet.write_string(number, column, value, None if number else heading)
            elif value is not None:
                sheet.write_number(number, column, value)
    sheet.set_column(0, len(rows[0]) - 1, 18)
    sheet.freeze_panes(1, 1)
