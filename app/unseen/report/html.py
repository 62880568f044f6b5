"""Templates to HTML."""

import hashlib
import re
from base64 import b64encode
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any, get_args

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from unseen import __version__
from unseen.analysis.needs import served
from unseen.analysis.options import Options
from unseen.errors import Role
from unseen.figures.figure import Figure
from unseen.readers.options import ReadOptions
from unseen.report import form
from unseen.report.assets import STATIC, TEMPLATES, plotly_js
from unseen.report.page import View, exhibits_in
from unseen.report.table import PAGE_ROWS, Table, to_csv
from unseen.rounding import counted, exact


@dataclass(frozen=True)
class Site:
    """Where a page is served. The offline file has none."""

    # The path prefix, and the address before it.
    root: str = ""
    origin: str = ""
    # The path of the analysis shown, and whether this visitor holds its key.
    analysis: str = ""
    owner: bool = False
    needs_token: bool = False


def render(template: str, site: Site | None, **values: Any) -> str:
    return _environment().get_template(template).render(site=site, **values)


def _csv_address(exhibit: Figure | Table) -> str:
    return "data:text/csv;base64," + b64encode(to_csv(exhibit.rows())).decode()


def _moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"


def _unbroken(text: str) -> Markup:
    """Keeps 'p = 0.01' on one line. A no-break space would go with it into whatever it is pasted in."""
    return Markup(re.sub(r"\bp (=|&lt;) [\d.]*\d", r'<span class="unbroken">\g<0></span>', str(escape(text))))


def _assets_version() -> str:
    """Browsers keep static files for a year, so their addresses change whenever one does."""
    contents = [path.read_bytes() for path in sorted(STATIC.iterdir()) if path.is_file()]
    digest = hashlib.sha256(b"".join(contents))
    return digest.hexdigest()[:10]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {
        "counted": counted,
        "exact": exact,
        "field_values": form.field_values,
        "kind": lambda block: type(block).__name__,
        "labelled": form.labelled,
        "moment": _moment,
        "unbroken": _unbroken,
        "zip": zip,
    }
    environment.tests |= {
        "filled_in": lambda name, fields: bool(fields.text(name)),
        "example_file": lambda name: any(path.name == name for path in (STATIC / "examples").iterdir()),
    }
    environment.globals |= {
        "version": __version__,
        "assets": _assets_version(),
        "plotly": plotly_js().name,
        "option_fields": Options.model_fields,
        "read_options": list(ReadOptions.model_fields),
        "column_options": form.COLUMN_OPTIONS,
        "roles": get_args(Role),
        "choices": form.choices,
        "list_options": form.LIST_OPTIONS,
        "offered": form.offered,
        "served": served,
        "curl_line": form.curl_line,
        "form_of": form.Form.of,
        "csv_address": _csv_address,
        "exhibits_in": exhibits_in,
        "page_rows": PAGE_ROWS,
        "plain_view": View(),
    }
    return environment
