"""What the order of a log says."""

from collections.abc import Iterator

from unseen.analysis.forecast.result import DiscoveryCurve, Order
from unseen.analysis.results import SampleResult
from unseen.figures.diversity import found_axis
from unseen.figures.figure import DATA, GREY, Axis, Figure, Series
from unseen.figures.terms import Terms, capital
from unseen.report.page import Block, Section, Wordings
from unseen.report.sections.forecast import checks
from unseen.rounding import about_count, counted

NOTES: Wordings = {
    "order_matters": lambda terms, higher: (
        f"New {terms.categories} {'keep coming faster' if higher else 'have dried up sooner'} than in a "
        "shuffled log. The forecast assumes that this goes on."
    ),
    "erratic_log": lambda terms, higher: (
        f"This log cannot be forecast closely: new {terms.categories} came in bursts or at a changing pace. "
        "Go by the range, not the estimate."
    ),
}


def sections(sample: SampleResult, terms: Terms) -> Iterator[Section]:
    if sample.forecast and (order := sample.forecast.order):
        blocks: list[Block] = [order.message]
        if order.curve:
            blocks.append(arrival_order(order.curve, terms))
        blocks += checks("the end of your log", {"check-in-time": order.check}, terms)
        yield Section("order", "Order", "Does the order of the log matter?", blocks)


def methods(sample: SampleResult) -> Iterator[str]:
    if sample.forecast and (order := sample.forecast.order) and order.p_value is not None:
        yield (
            "The forecast was adjusted for drift, measured as the excess over random orderings of categories confined "
            "to one half of the log or first seen in its last quarter, and for its recent rate of discovery."
        )


def message(order: Order, terms: Terms) -> str:
    items, categories = terms.words
    if order.verdict == "grouped":
        return f"The list is sorted or grouped by label, so its order says nothing about when {categories} came."
    if order.late_discoveries is None or order.late_expected is None:
        return f"The log has too few {items}, or too few repeats, for its order to say anything."
    found = (
        f"second half brought {counted(order.late_discoveries, f'new {categories}')}, "
        f"where a shuffled log would bring about {about_count(order.late_expected)}."
    )
    if order.verdict == "as_shuffled":
        return (
            f"This log has been steady so far: its {found} The estimate stays close to that for random draws, and "
            "the range is wider, because steady logs often change later."
        )
    return f"Order matters in this log, and the forecast allows for it. Its {found}"


def arrival_order(curve: DiscoveryCurve, terms: Terms) -> Figure:
    return Figure(
        "order",
        "Discoveries in the log's own order",
        "If order did not matter, the two lines would lie together.",
        Axis(f"{capital(terms.items)} so far"),
        found_axis(terms),
        [
            Series("As they came", curve.items, curve.real, DATA),
            Series("If shuffled", curve.items, curve.shuffled, GREY, "dashed"),
        ],
    )
