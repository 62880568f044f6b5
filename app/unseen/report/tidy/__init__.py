"""A result as a few long tables, the same in every download and in `table()`. Each starts with the column `sample`."""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from unseen.analysis.libraries import are_libraries, have_duplication
from unseen.analysis.results import Result
from unseen.errors import InputError
from unseen.report.sections import libraries
from unseen.report.table import Declared, Rows, flat
from unseen.report.tidy import samples, studies


class TidyTable(NamedTuple):
    # The header, then the rows, made as they are read.
    rows: Callable[[Result], Declared]
    description: str
    # Whether a result has it. By default, if it has any row.
    applies: Callable[[Result], object] | None = None


TABLES = {
    "samples": TidyTable(studies.samples, "One row a sample: its main numbers, with its metadata.", lambda _: True),
    "units": TidyTable(
        studies.units,
        "One row a sampling unit, with its metadata.",
        lambda result: studies.are_units(result) and (result.metadata or result.turnover),
    ),
    "libraries": TidyTable(
        lambda result: libraries.table(result).rows(),
        "Duplication now, and what the depth asked for brings.",
        have_duplication,
    ),
    "forecast": TidyTable(samples.forecast, "New categories and sample coverage after more effort.", lambda _: True),
    "periods": TidyTable(samples.periods, "Dated records: new categories in each past period, and in the next."),
    "plan": TidyTable(samples.plan, "The planner's answer to each question."),
    "at_least": TidyTable(samples.at_least, "Categories seen at least so many times, after more effort."),
    "budget": TidyTable(samples.budget, "Each sample's part of the budget, and what it would find."),
    "diversity": TidyTable(samples.diversity, "Hill numbers, indices, and estimators of richness and sample coverage."),
    "comparison": TidyTable(studies.comparison, "Hill numbers at equal size and at equal sample coverage."),
    "differences": TidyTable(studies.differences, "Those Hill numbers, less a reference sample's."),
    "groups": TidyTable(studies.groups, "One row a group: mean Hill numbers and completeness."),
    "tests": TidyTable(studies.tests, "Tests of the groups' diversity and composition, and of each pair."),
    "turnover": TidyTable(studies.turnover, "Categories shared, similarity, and the ordination's axes."),
    "dissimilarity": TidyTable(studies.dissimilarity, "The matrix of dissimilarities.", lambda result: result.turnover),
    "hierarchy": TidyTable(studies.hierarchy, "The levels and the main branches."),
    "models": TidyTable(samples.models, "Parameters and predictions of the random tree, its rivals and Pitman-Yor."),
    "checks": TidyTable(samples.checks, "Each method's forecast of a part of the data that was hidden."),
    "curves": TidyTable(samples.curves, "The points of the curves in the figures."),
    "frequencies": TidyTable(samples.frequencies, "How many categories had each count."),
    "notes": TidyTable(samples.notes, "The answers, warnings, options and methods, in words.", lambda _: True),
}


def available(result: Result) -> dict[str, str]:
    """The tables that a result has, each with its description."""
    return {name: table.description for name, table in TABLES.items() if _has(result, table)}


def rows_of(result: Result, name: str) -> Rows:
    if name not in TABLES or not _has(result, TABLES[name]):
        raise InputError(f"This result has no table {name!r}. It has: {', '.join(available(result))}.")
    return flat(TABLES[name].rows(result))


def main_table(result: Result) -> str:
    if are_libraries(result):
        return "libraries"
    return "budget" if result.budget else "samples" if len(result.samples) > 1 else "forecast"


def _has(result: Result, table: TidyTable) -> bool:
    return bool(table.applies(result) if table.applies else list(islice(table.rows(result), 1, 2)))
