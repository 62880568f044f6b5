"""Templates to HTML."""

import hashlib
from base64 import b64encode
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from unseen import __version__
from unseen.analysis.options import Options, choices_of, kinds_of
from unseen.analysis.rounding import singular
from unseen.figures.figure import Figure
from unseen.readers.options import ReadOptions
from unseen.report.answers import plan_messages
from unseen.report.assets import STATIC, TEMPLATES
from unseen.report.methods import as_field, curl_line
from unseen.report.sections.samples import FEW_SAMPLES
from unseen.report.table import Table, to_csv


@dataclass(frozen=True)
class Site:
    """Where a page is served. The offline file has none."""

    # The path prefix, and the address before it.
    root: str = ""
    origin: str = ""
    # The path of the analysis shown, and whether this visitor holds its key.
    analysis: str = ""
    owner: bool = False


def render(template: str, site: Site | None, **values: Any) -> str:
    return _environment().get_template(template).render(site=site, **values)


def _csv_address(exhibit: Figure | Table) -> str:
    return "data:text/csv;base64," + b64encode(to_csv(exhibit.rows())).decode()


def _choices(option: str) -> list[tuple[str, str]]:
    """The values that an option takes, with their labels, where they are few."""
    field = Options.model_fields[option]
    if bool in kinds_of(field):
        return [("true", "yes"), ("false", "no")]
    return [(value, value.replace("_", " ")) for value in choices_of(field)]


def _assets_version() -> str:
    """Browsers keep static files for a year, so their addresses change whenever one does."""
    contents = [path.read_bytes() for path in sorted(STATIC.iterdir()) if path.is_file()]
    digest = hashlib.sha256(b"".join([version("plotly").encode(), *contents]))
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
    environment.filters |= {"as_field": as_field, "singular": singular, "kind": lambda block: type(block).__name__}
    environment.globals |= {
        "version": __version__,
        "assets": _assets_version(),
        "option_fields": Options.model_fields,
        "read_options": list(ReadOptions.model_fields),
        "plan_messages": plan_messages,
        "few_samples": FEW_SAMPLES,
        "choices": _choices,
        "csv_address": _csv_address,
        "curl_line": curl_line,
    }
    return environment
