"""What the order of a log says."""

from collections.abc import Iterator

from unseen.analysis.forecast.order import DiscoveryCurve
from unseen.analysis.results import SampleResult
from unseen.figures.figure import DATA, GREY, Axis, Chart, Series, Words, capital
from unseen.report.page import Block, Section, Voice
from unseen.report.sections.forecast import checks


def sections(sample: SampleResult, voice: Voice) -> Iterator[Section]:
    if sample.forecast and (order := sample.forecast.order):
        blocks: list[Block] = [order.message]
        if order.curve:
            blocks.append(arrival_order(order.curve, voice.words))
        blocks += checks("the end of your log", {"check-in-time": order.check}, voice)
        yield Section("order", "Order", "Does the order of the log matter?", blocks)


def arrival_order(curve: DiscoveryCurve, words: Words) -> Chart:
    return Chart(
        "order",
        "Discoveries in the log's own order",
        "If order did not matter, the two lines would lie together.",
        Axis(f"{capital(words.items)} so far"),
        Axis(f"{capital(words.categories)} found", more={"rangemode": "tozero"}),
        [
            Series("As they came", curve.items, curve.real, DATA),
            Series("If shuffled", curve.items, curve.shuffled, GREY, "dashed"),
        ],
    )
