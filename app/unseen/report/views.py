"""What a worker makes of a stored result when a page or a download is asked for. None means no such thing."""

import json
from itertools import islice
from typing import Any

from pydantic import BaseModel

from unseen.analysis.needs import passed_on
from unseen.analysis.options import Options, Questions
from unseen.analysis.results import Result
from unseen.readers.inputs import Source
from unseen.readers.options import ReadOptions
from unseen.report import files, pictures
from unseen.report.form import Form
from unseen.report.html import Site, render
from unseen.report.page import Page, View
from unseen.report.plans import later_questions
from unseen.report.result_page import with_asked
from unseen.report.table import to_csv
from unseen.report.tree import predict_tree, tree_page

OUTLINE_ENTRIES = 5
# The matrix of dissimilarities is one string.
OUTLINE_CHARACTERS = 2000
WHOLE_IN_OUTLINE = ("version", "options", "input", "answers", "metadata", "input_has", "notes")


def outline(result: Result) -> Result:
    """The result at a size that does not grow with its samples: lists, texts and the metadata are cut short."""
    rows = dict(islice(result.metadata.items(), OUTLINE_ENTRIES))
    cut = {name: _cut(value) for name, value in result if name not in WHOLE_IN_OUTLINE}
    return result.model_copy(update={**cut, "metadata": rows})


def _cut(value: Any) -> Any:
    if isinstance(value, list):
        return [_cut(entry) for entry in value[:OUTLINE_ENTRIES]]
    if isinstance(value, str):
        return value[:OUTLINE_CHARACTERS]
    if isinstance(value, BaseModel):
        return value.model_copy(update={name: _cut(field) for name, field in value})
    return value


def exhibit_csv(page: Page, result: Result, name: str, view: View) -> bytes | None:
    page = with_asked(page, result, view.typed)
    return next((to_csv(exhibit.rows()) for exhibit in page.exhibits() if exhibit.name == name), None)


def figure_titles(gallery: Page, result: Result) -> dict[str, str]:
    return pictures.titles(gallery)


def figure_file(gallery: Page, result: Result, name: str, format: pictures.Format) -> bytes | None:
    return pictures.file(gallery, name, format) if name in pictures.titles(gallery) else None


def file_of(result: Result, path: str, asked: dict[str, Any]) -> bytes | None:
    """A download, in which the planner also answers what was `asked`."""
    if asked:
        result = files.asking(result, later_questions(result, result.all_samples[-1], asked))
    return b"".join(files.blocks(result, path)) if path in files.WHOLE or path in files.paths(result) else None


def input_of_sample(page: Page, result: Result) -> tuple[Source, str, dict[str, object]] | None:
    """One sample's frequency table as a new input, with its name and the options that still apply to it."""
    sample = page.sample
    if sample is None or not sample.rests_on_frequencies or (result.hierarchy and not page.key):
        return None
    spent = {*ReadOptions.model_fields, "depth", "effort"}
    options = {name: value for name, value in passed_on(result.options, ["counts"]).items() if name not in spent}
    if result.options.effort not in (None, "items"):
        options = {name: value for name, value in options.items() if name not in Questions.model_fields}
    options |= {"items_name": result.items, "categories_name": result.categories}
    options |= {"kind": result.input.kind} if result.input.kind != "general" else {}
    content = json.dumps({"frequencies": sample.frequencies}).encode()
    source = Source(content, page.title if page.key else result.input.filename, "request")
    return source, sample.name, options


def name_origin(result: Result, sample: str, filename: str) -> None:
    """Say where the frequency table that `input_of_sample` made has come from."""
    result.samples[0].name = sample
    result.input.format = "frequency table"
    source = f"the analysis of {filename}" if filename else "another analysis"
    result.input.description = f"The counts of {sample!r}, without their labels, were taken from {source}."
    result.input.readings = []


def tree_html(n: int, k: int, site: Site, form: Form) -> str:
    return render("tree.html", site, page=tree_page(predict_tree(n, k, Options())), form=form)
