"""What a worker makes of a stored result when a page or a download is asked for. None means no such thing."""

import json

from unseen.analysis import pipeline
from unseen.analysis.forecast.planner import plan
from unseen.analysis.options import Options, Questions
from unseen.analysis.results import Result
from unseen.analysis.shape.predict import predict_tree
from unseen.readers.inputs import Source
from unseen.readers.options import ReadOptions
from unseen.report.compose import main_page, sample_page, tree_page
from unseen.report.files import csv_archive, offline_result
from unseen.report.html import Site, render
from unseen.report.notes import worded
from unseen.report.page import Page
from unseen.report.sections.samples import pages
from unseen.report.table import to_csv


def result_html(
    stored: bytes, key: str, site: Site, asked: Questions, typed: dict[str, str], refusal: str
) -> str | None:
    """`typed` is the planner's form as it was filled in, and `refusal` what was wrong with it."""
    result = Result.model_validate_json(stored)
    page = _page(result, key)
    if page is None:
        return None
    forecast = page.sample.forecast if page.sample else None
    answers = forecast and (plan(forecast, asked) if typed or not forecast.plan else forecast.plan)
    return render("result.html", site, result=result, page=page, plan=answers, typed=typed, refusal=refusal)


def exhibit_csv(stored: bytes, key: str, name: str) -> bytes | None:
    page = _page(Result.model_validate_json(stored), key)
    return next((to_csv(exhibit.rows()) for exhibit in page.exhibits() if exhibit.name == name), None) if page else None


def offline_html(stored: bytes) -> str:
    return offline_result(Result.model_validate_json(stored))


def all_csv(stored: bytes) -> bytes:
    return csv_archive(Result.model_validate_json(stored))


def sample_alone(stored: bytes, key: str) -> tuple[Source, dict[str, object]] | None:
    """One sample's frequency table as a new input, with the options that still apply to it."""
    result = Result.model_validate_json(stored)
    sample = pages(result).get(key or "1")
    if sample is None or not sample.rests_on_frequencies:
        return None
    options = result.options.model_dump(exclude={*ReadOptions.model_fields, "shape_for", "compare_to"})
    source = Source(
        json.dumps({"frequencies": sample.frequencies}).encode(),
        sample.name if key else result.input.filename,
        "request",
    )
    return source, options | {"items_name": result.items, "categories_name": result.categories}


def tree_html(n: int, k: int, site: Site, typed: dict[str, str]) -> str:
    return render("tree.html", site, page=tree_page(predict_tree(n, k, Options())), typed=typed, refusal="")


def warm_up() -> None:
    """Run and render an analysis, so that a worker's first user waits for no import and no template."""
    result_html(worded(pipeline.warm_up()).model_dump_json().encode(), "1", Site(), Questions(), {}, "")


def _page(result: Result, key: str) -> Page | None:
    if not key:
        return main_page(result)
    sample = pages(result).get(key)
    return sample_page(result, key, sample) if sample else None
