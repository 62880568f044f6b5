"""The manual, as pages of the application."""

import re
from functools import cache
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, HTMLResponse
from markupsafe import Markup

from unseen.jobs.problems import ProblemError
from unseen.report.assets import MANUAL
from unseen.report.html import render
from unseen.web.visitor import site_of

FIRST_PAGES = ("reading-a-result.md", "input-formats.md", "studies.md", "forecast.md", "command-and-python.md")

router = APIRouter(include_in_schema=False)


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
