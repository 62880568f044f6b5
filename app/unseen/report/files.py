"""A whole result as one file."""

import hashlib
import io
from base64 import b64encode
from collections.abc import Sequence
from zipfile import ZIP_DEFLATED, ZipFile

from markupsafe import Markup

from unseen.analysis.results import Result
from unseen.report.assets import STATIC, plotly_js
from unseen.report.compose import every_page
from unseen.report.html import render
from unseen.report.page import Page
from unseen.report.table import to_csv

# The offline file may run its own scripts, and reach nothing.
OFFLINE_POLICY = "default-src 'none'; script-src {hashes}; style-src 'unsafe-inline'; img-src data: blob:"


def offline_result(result: Result) -> str:
    return offline_file(every_page(result), result)


def offline_file(pages: Sequence[Page], result: Result | None = None) -> str:
    """HTML that needs no server. Pages after the first are folded."""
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


def csv_archive(result: Result) -> bytes:
    """A zip of every table and figure. Folders go by a sample's row in samples.csv, never by its name."""
    out = io.BytesIO()
    with ZipFile(out, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for page in every_page(result):
            folder = f"sample-{page.key}/" if page.key else ""
            for exhibit in page.exhibits():
                archive.writestr(f"{folder}{exhibit.name}.csv", to_csv(exhibit.rows()))
    return out.getvalue()
