"""A result as plain text, for a terminal. It stays short however many samples there are."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from unseen.analysis.results import Result
from unseen.data import POOLED
from unseen.report.cautions import for_a_script
from unseen.report.compose import main_page
from unseen.report.page import Page
from unseen.report.plans import MOST_PLANS, SEE_THE_TABLE, replies, stored_plan, wait
from unseen.report.sections.composition import commonest
from unseen.report.table import Table

WIDTH = 100
# Of the tables on a page, those that are printed.
MAIN_TABLES = (
    *("libraries", "libraries-at-least", "budget"),
    *("groups-means", "groups-differences", "permanova", "samples", "further"),
    *("by-time", "past-periods", "predictions", "more-samples-predictions", "at-least", "more-samples-at-least"),
    *("discoveries", "models", "tree", "priors", "rare-variety"),
)
MOST_ROWS, ROWS_OF_A_LONG_TABLE = 40, 10
# A plate of libraries is printed whole.
MOST_LIBRARIES, OF_A_RUN = 384, ("libraries", "libraries-at-least", "budget")
# A label must not be able to send commands to the terminal.
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def result_text(result: Result, offers: Sequence[str] = ()) -> str:
    """`offers` are lines that say how else the input can be read."""
    account = result.input
    lines = [*_plans(result), "", *_wrapped(f"Read as {account.format}. {account.description}")]
    lines += [line for heading, names in commonest(result).items() for line in _wrapped(names, f"  {heading}: ")]
    lines += [line for entry in account.left_out for line in _wrapped(entry, "  Left out: ")]
    if offers:
        lines += ["Other ways to read it:", *offers]
    (sample, *others), options = result.samples, result.options
    is_dated = not others and sample.forecast and sample.forecast.by_time
    if is_dated and not (options.changes("parts") or options.with_implied().extras):
        # Dated records are analysed for what comes next, so models of their shape wait until they are asked for.
        result = result.model_copy(update={"samples": [sample.model_copy(update={"shape": None})]})
    return page_text(main_page(result), lines)


def page_text(page: Page, after_answers: Sequence[str] = ()) -> str:
    """The answers and the main tables."""
    lines = [*_wrapped(for_a_script(page.question)), ""] if page.question else []
    for answer in page.answers:
        lines += _wrapped(answer.text)
        lines += [line for doubt in answer.doubts for line in _wrapped(doubt, "  ! ")]
    lines += after_answers
    tables = main_tables(page)
    is_a_run = any(table.name == "libraries" for table in tables)
    for table in tables:
        shown, rest = first_rows(table, MOST_LIBRARIES if is_a_run and table.name in OF_A_RUN else MOST_ROWS)
        lines += ["", table.title, *_aligned(shown), *([f"  {rest}"] if rest else [])]
    said = {doubt for answer in page.answers for doubt in answer.doubts}
    others = {doubt: section.label for section in page.sections for doubt in section.doubts if doubt not in said}
    lines += [line for doubt, label in others.items() for line in ["", *_wrapped(doubt, f"{label}: ")]]
    return "\n".join(map(printable, lines))


def main_tables(page: Page) -> list[Table]:
    tables = {each.name: each for each in page.exhibits() if isinstance(each, Table) and each.name in MAIN_TABLES}
    if "libraries" in tables:
        tables.pop("samples", None)
    return list(tables.values())


def first_rows(table: Table, most: int) -> tuple[Table, str]:
    """A table of more than `most` rows is cut short, with a sentence that says so."""
    count = len(table.values) - table.pinned
    if count <= most:
        return table.without_empty_columns(), ""
    kept = [*table.values[:ROWS_OF_A_LONG_TABLE], *table.values[count:]]
    rest = f"The first {ROWS_OF_A_LONG_TABLE} of {count:,} rows. The tidy tables have them all."
    return replace(table, values=kept).without_empty_columns(), rest


def printable(line: str) -> str:
    return CONTROL.sub("\ufffd", line)


def _plans(result: Result) -> Iterator[str]:
    plans = {sample.name: plan for sample in result.all_samples if (plan := stored_plan(sample))}
    # The pool's answer is the study's, so it comes first.
    names = sorted(plans, key=lambda name: name != POOLED)
    shown = names if len(result.samples) <= MOST_PLANS else [name for name in names[:1] if name == POOLED]
    for name in shown:
        yield from ["", *([f"{name}:"] if len(result.samples) > 1 else [])]
        yield from (line for reply in replies(plans[name]) + wait(plans[name]) for line in _wrapped(reply))
    if len(shown) < len(names):
        yield from ["", SEE_THE_TABLE]
    if shown:
        yield from _wrapped(plans[shown[-1]].warning)


def _wrapped(text: str, lead: str = "") -> list[str]:
    return textwrap.wrap(text, WIDTH, initial_indent=lead, subsequent_indent="    " if lead else "")


def _aligned(table: Table) -> Iterator[str]:
    rows = [[column.label for column in table.columns]]
    rows += [[f"{cell.text} ({cell.limits})" if cell.limits else cell.text for cell in row] for row in table.cells()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()
