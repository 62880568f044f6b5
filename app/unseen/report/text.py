"""A page as plain text, for a terminal."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from unseen.analysis.results import Result
from unseen.report.answers import plan_messages
from unseen.report.compose import main_page
from unseen.report.page import Page
from unseen.report.table import Table

WIDTH = 100
MAIN_TABLES = ("predictions", "samples", "discoveries", "models", "tree", "priors", "rare-variety")
# A label must not be able to send commands to the terminal.
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def result_text(result: Result, offers: Sequence[str]) -> str:
    """`offers` are lines that say how else the input can be read."""
    page, account = main_page(result), result.input
    lines = []
    for sample in result.all_samples:
        if sample.forecast and (plan := sample.forecast.plan):
            lines += ["", *([] if page.sample else [f"{sample.name}:"])]
            lines += [line for message in [*plan_messages(plan), plan.warning] for line in _wrapped(message)]
    lines += ["", *_wrapped(f"Read as {account.format}. {account.description}")]
    lines += [line for entry in account.left_out for line in _wrapped(entry, "  Left out: ")]
    if offers:
        lines += ["Other ways to read it:", *offers]
    return page_text(page, lines)


def page_text(page: Page, after_answers: Sequence[str] = ()) -> str:
    """The answers and the main tables."""
    lines = []
    for answer in page.answers:
        lines += _wrapped(answer.text)
        lines += [line for doubt in answer.doubts for line in _wrapped(doubt, "  ! ")]
    lines += after_answers
    for exhibit in page.exhibits():
        if isinstance(exhibit, Table) and exhibit.name in MAIN_TABLES:
            lines += ["", exhibit.title, *_aligned(exhibit)]
    for section in page.sections:
        lines += [line for doubt in section.doubts for line in ["", *_wrapped(doubt, f"{section.label}: ")]]
    return "\n".join(CONTROL.sub("\ufffd", line) for line in lines)


def _wrapped(text: str, lead: str = "") -> list[str]:
    return textwrap.wrap(text, WIDTH, initial_indent=lead, subsequent_indent="    " if lead else "")


def _aligned(table: Table) -> Iterator[str]:
    rows = [[column.label for column in table.columns]]
    rows += [[f"{cell.text} ({cell.limits})" if cell.limits else cell.text for cell in row] for row in table.cells()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()
