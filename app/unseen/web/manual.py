"""The manual and the API's reference, as pages that need no script and read well on a phone or a screen reader."""

import json
import re
from functools import cache
from typing import Any, NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, HTMLResponse
from markupsafe import Markup, escape

from unseen.jobs.problems import ProblemError
from unseen.report.assets import MANUAL
from unseen.report.html import render
from unseen.web.visitor import site_of

FIRST_PAGES = ("reading-a-result.md", "input-formats.md", "studies.md", "forecast.md", "command-and-python.md")

router = APIRouter(include_in_schema=False)
Schema = dict[str, Any]

BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
FIRST_TYPES = ("JsonRequest", "FormRequest", "Options", "Finished", "Unfinished", "Problem", "SampleResult")


class Chapter(NamedTuple):
    title: str
    html: Markup


@router.get("/manual")
def contents(request: Request) -> Response:
    names = sorted(path.name for path in MANUAL.glob("*.md"))
    chapters = {name: _chapter(name) for name in (*FIRST_PAGES, *names) if name in names}
    return HTMLResponse(render("manual.html", site_of(request), chapters=chapters, chapter=None))


@router.get("/manual/{name}")
def chapter(name: str, request: Request) -> Response:
    """A page keeps its file's name, so that the links between pages work as they are written."""
    path = next((path for path in MANUAL.iterdir() if path.name == name and path.is_file()), None)
    if path is None:
        raise ProblemError(404, "The manual has no such page. Its contents are at /manual.")
    if path.suffix != ".md":
        return FileResponse(path)
    return HTMLResponse(render("manual.html", site_of(request), chapter=_chapter(name)))


@cache
def _chapter(name: str) -> Chapter:
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("js-default", {"html": True})
    tokens = markdown.parse((MANUAL / name).read_text(encoding="utf-8"))
    headings = [
        (token, tokens[index + 1].content) for index, token in enumerate(tokens) if token.type == "heading_open"
    ]
    for token, words in headings:
        # As GitHub makes a heading's anchor.
        token.attrSet("id", re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-"))
    html = markdown.renderer.render(tokens, markdown.options, {})
    # Files of the repository outside the manual are not served.
    html = re.sub(r'<a href="\.\./[^"]*">(.*?)</a>', r"\1", html, flags=re.S)
    html = html.replace("<table>", '<div class="scroll" tabindex="0" role="group" aria-label="Table"><table>')
    return Chapter(headings[0][1], Markup(html.replace("</table>", "</table></div>")))


@router.get("/docs")
def reference_page(request: Request) -> Response:
    document = request.app.openapi()
    schemas = document["components"]["schemas"]
    types = {name: schemas[name] for name in (*FIRST_TYPES, *schemas)}
    html = render("reference.html", site_of(request), document=document, types=types, type_of=type_of, prose=prose)
    return HTMLResponse(html)


def type_of(schema: Schema) -> Markup:
    """Such as 'list of integer ≥ 0', with links to named types."""
    if "$ref" in schema:
        return Markup('<a href="#{0}">{0}</a>').format(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return Markup(" or ").join(map(type_of, schema["anyOf"]))
    if "enum" in schema or "const" in schema:
        return Markup(" | ").join(json.dumps(value) for value in schema.get("enum", [schema.get("const")]))
    if "prefixItems" in schema:
        return Markup("[{}]").format(Markup(", ").join(map(type_of, schema["prefixItems"])))
    if "items" in schema:
        return "list of " + type_of(schema["items"])
    if isinstance(schema.get("additionalProperties"), dict):
        return type_of(schema.get("propertyNames", {"type": "name"})) + " to " + type_of(schema["additionalProperties"])
    bounds = ", ".join(f"{sign} {schema[key]:g}" for key, sign in BOUNDS.items() if key in schema)
    return escape(f"{schema.get('format') or schema.get('type', 'any')} {bounds}".strip())


def prose(text: str) -> Markup:
    """A description, with what stands between backticks as code."""
    pieces = text.split("`")
    return Markup().join(Markup("<code>{}</code>").format(piece) if i % 2 else piece for i, piece in enumerate(pieces))
