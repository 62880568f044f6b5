"""A page whose tables of forecasts also hold what its address asks."""

from collections.abc import Mapping
from contextlib import suppress

from unseen.analysis.decide import replanned
from unseen.analysis.results import Result
from unseen.errors import InputError
from unseen.report.page import Page, Terms, exhibits_in
from unseen.report.plans import later_questions
from unseen.report.sections import days, forecast
from unseen.report.table import Table


def with_asked(page: Page, result: Result, typed: Mapping[str, str]) -> Page:
    """A question that is refused leaves the page as it is. The planner's form says why."""
    if page.planned is None or "further" not in typed:
        return page
    with suppress(InputError):
        sample = replanned(page.planned, later_questions(result, page.planned, typed), result.options.level)
        sections = [section for part in (forecast, days) for section in part.sections(sample, Terms.of(result))]
        tables = {each.name: each for part in sections for each in exhibits_in(part.blocks) if isinstance(each, Table)}
        return page.with_tables(lambda table: tables.get(table.name, table))
    return page
