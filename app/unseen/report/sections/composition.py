"""What was counted, in a few lines for the first screen, and a study's composition."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from unseen.analysis.composition import Bar, Composition
from unseen.analysis.results import Result
from unseen.figures.figure import Axis, Figure, Series, plain, shortened
from unseen.figures.terms import capital
from unseen.report.page import Block, Fold, Section, joined
from unseen.rounding import counted, percent

MOST_SHOWN = 5
# Paul Tol's muted palette, which stays apart for colour-blind readers, and his grey for the rest.
COLOURS = ("#332288", "#88ccee", "#117733", "#ddcc77", "#cc6677", "#44aa99", "#882255", "#999933", "#aa4499")
REST, MOST_NAMES = "#dddddd", 40


def commonest(result: Result) -> dict[str, str]:
    """This line and those of `what_was_counted` are each a heading and its text."""
    if not result.composition:
        return {}
    top = result.composition[0]
    pairs = zip(shortened(top.names[:MOST_SHOWN], 36), top.shares, strict=False)
    return {f"Commonest {result.categories}": ", ".join(f"{name} ({percent(share)})" for name, share in pairs)}


def what_was_counted(result: Result) -> dict[str, str]:
    lines, samples, left_out = commonest(result), result.samples, result.input.left_out
    units = result.composition[0].samples if result.composition and samples[0].units else []
    if len(names := [each.name for each in (samples if len(samples) > 1 else units)]) > 1:
        count = len(samples) if len(samples) > 1 else samples[0].units or 0
        others = [f"{count - 4:,} more"] * (count > 4)
        lines[counted(count, "samples" if samples[1:] and samples[0].units else result.units)] = joined(
            shortened(names[:4]) + others
        )
    more = [f"{len(left_out) - MOST_SHOWN} more"] * (len(left_out) > MOST_SHOWN)
    return lines | ({"Left out": "; ".join(left_out[:MOST_SHOWN] + more)} if left_out else {})


def sections(result: Result) -> Iterator[Section]:
    """The categories as they were read, and folded below them each rank of the taxonomy."""
    if result.composition and (blocks := list[Block](_figures(result.composition[0], result))):
        blocks += [Fold(f"By {each.rank}", list(_figures(each, result))) for each in result.composition[1:]]
        yield Section("composition", "Composition", f"What are the {result.units} made of?", blocks)


def _figures(found: Composition, result: Result) -> Iterator[Figure]:
    rank = re.sub(r"[^a-z0-9]+", "-", f" {found.rank}".lower()).rstrip("-")
    what = f"by {found.rank}" if found.rank else f"in the commonest {result.categories}"
    caption = f"Colours are the {len(found.names)} with most {result.items} in the whole study. Grey is all others"
    caption += f", with what has no {found.rank}." if found.rank else "."
    by, units = " × ".join(result.options.factors), result.units
    y = Axis(f"Share of the {result.items}", more={"tickformat": ".0%", "range": [0, 1]})
    if found.groups:
        x, series = _stacks(found.names, found.groups, by)
        title, means = f"Composition of each group, {what}", f"A bar is the mean of the shares in a group's {units}."
        yield Figure(f"composition-groups{rank}", title, f"{means} {caption}", x, y, series, stacked=True)
    if found.samples:
        x, series = _stacks(found.names, found.samples, capital(units) + f", by {by}" * bool(by))
        yield Figure(f"composition{rank}", f"Composition of the {units}, {what}", caption, x, y, series, stacked=True)


def _stacks(names: list[str], bars: Sequence[Bar], across: str) -> tuple[Axis, list[Series]]:
    """Samples in groups stand together above their group's name, with a gap before the next."""
    places, ticks = list[int](), dict[float, str]()
    for gaps, (group, members) in enumerate(groupby(bars, lambda bar: bar.group)):
        own = [len(places) + gaps + at for at, _ in enumerate(members, 1)]
        places += own
        ticks[sum(own) / len(own)] = group or "(no group)"
    if not any(bar.group for bar in bars):
        ticks = dict(zip(places, (bar.name for bar in bars), strict=True))
    ticks = ticks if len(ticks) <= MOST_NAMES else {}
    axis = {"tickvals": list(ticks), "ticktext": [plain(text) for text in shortened(list(ticks.values()))]}
    rest = [round(max(0, 1 - sum(bar.shares)), 5) for bar in bars]
    others = Series("All others", places, rest, REST, "bars", labels=[bar.name for bar in bars], marker={"opacity": 1})
    series = [
        replace(others, name=label, y=[bar.shares[at] for bar in bars], colour=COLOURS[at])
        for at, label in enumerate(shortened(names, 36))
    ]
    x = Axis(across, more={**axis, "range": [0.4, places[-1] + 0.6], "showgrid": False})
    return x, series + [others] * (max(rest) > 1e-5)
