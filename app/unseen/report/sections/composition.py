"""What was counted, in a few lines for the first screen, and a study's composition."""

import re
from collections.abc import Iterator

from unseen.analysis.composition import Composition
from unseen.analysis.results import Result
from unseen.figures.composition import stacked
from unseen.figures.figure import Figure, shortened
from unseen.figures.terms import Terms, capital
from unseen.report.page import Block, Fold, Section, joined
from unseen.rounding import counted, percent

MOST_SHOWN = 5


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


def sections(result: Result, terms: Terms) -> Iterator[Section]:
    """The categories as they were read, and folded below them each rank of the taxonomy."""
    if result.composition and (blocks := list[Block](_figures(result.composition[0], result, terms))):
        blocks += [Fold(f"By {each.rank}", list(_figures(each, result, terms))) for each in result.composition[1:]]
        yield Section("composition", "Composition", f"What are the {result.units} made of?", blocks)


def _figures(found: Composition, result: Result, terms: Terms) -> Iterator[Figure]:
    rank = re.sub(r"[^a-z0-9]+", "-", f" {found.rank}".lower()).rstrip("-")
    what = f"by {found.rank}" if found.rank else f"in the commonest {terms.categories}"
    caption = f"Colours are the {len(found.names)} with most {terms.items} in the whole study. Grey is all others"
    caption += f", with what has no {found.rank}." if found.rank else "."
    by, items = " × ".join(result.options.factors), result.items
    if found.groups:
        title, means = (
            f"Composition of each group, {what}",
            f"A bar is the mean of the shares in a group's {result.units}.",
        )
        yield stacked(f"composition-groups{rank}", title, f"{means} {caption}", found.names, found.groups, by, items)
    if found.samples:
        title, across = f"Composition of the {result.units}, {what}", capital(result.units) + f", by {by}" * bool(by)
        yield stacked(f"composition{rank}", title, caption, found.names, found.samples, across, items)
