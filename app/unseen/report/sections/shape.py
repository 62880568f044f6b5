"""The random tree against its rivals."""

from collections.abc import Iterator

from unseen.analysis.results import SampleResult
from unseen.analysis.rounding import about
from unseen.analysis.shape.result import MODEL_LABELS, NullTest, Shape, TreeSize
from unseen.figures import shape as figures
from unseen.figures.figure import Words, capital
from unseen.report.answers import verdict
from unseen.report.page import Block, Fold, Pair, Section, Voice, joined, messages
from unseen.report.table import Column, Table, Value, exact

MOST_RANGES_NAMED = 4
MOST_MODELS_AT_HALF_WIDTH = 5


def sections(sample: SampleResult, voice: Voice) -> Iterator[Section]:
    blocks: list[Block] = []
    if shape := sample.shape:
        blocks.append(explanation(voice.words))
        if shape.best:
            blocks.append(" ".join([*(statement.text for statement in verdict(shape)), *_departures(shape.null_test)]))
        blocks += pictures(shape, voice.words)
        details: list[Block] = [_models(shape)] if shape.models else []
        details += [summary(shape, voice.words), *([figures.depth_law(shape.depth)] if shape.depth else [])]
        blocks.append(Fold("The models in numbers", details))
    yield Section("shape", "Shape", "What shape do the data have?", blocks, messages(sample.notes, "shape"))


def explanation(words: Words) -> str:
    return (
        f"The random tree makes {words.categories} by splitting groups in half at random, then drops {words.items} "
        "into them. It is given only how many there are of each, and has nothing to tune."
    )


def pictures(tree: TreeSize, words: Words) -> list[Block]:
    found = []
    if tree.rank_curves:
        found += [figures.rank_abundance(tree.rank_curves, words, log_ranks=log) for log in (True, False)]
    if tree.histogram:
        found.append(figures.histogram(tree.histogram, words))
    if isinstance(tree, Shape) and tree.models:
        found.append(figures.divergences(tree))
    if tree.robustness:
        found.append(figures.robustness(tree.robustness))
    if isinstance(tree, Shape) and len(tree.models) > MOST_MODELS_AT_HALF_WIDTH:
        return [*found]
    return [Pair(found[start : start + 2]) for start in range(0, len(found), 2)]


def summary(tree: TreeSize, words: Words) -> Table:
    rows: list[list[Value]] = [
        [f"{capital(words.categories)} in the tree, q", tree.q],
        ["Of those, empty: q − k", tree.unseen],
        ["Deviation of the canonical lognormal", tree.canonical_sigma],
        ["Variance of a leaf's log share", tree.depth.log_share_variance if tree.depth else None],
    ]
    if isinstance(tree, Shape):
        rows.append(["Shapiro-Wilk W of the log counts (1 is lognormal)", tree.shapiro_w])
    return Table(
        "tree", "The random tree", [Column("quantity", "Quantity", None), Column("value", "Value", _value)], rows
    )


def _value(value: float) -> str:
    """q is a definition rather than a measurement, so it is given whole."""
    return exact(value) if isinstance(value, int) else about(value)


def _models(shape: Shape) -> Table:
    return Table(
        "models",
        "Models, nearest first",
        [Column("model", "Model", None), Column("median_kl", "Median KL"), Column("parameters", "Parameters", None)],
        [
            [
                capital(MODEL_LABELS[name]),
                fit.median_kl,
                ", ".join(f"{key} = {value:.6g}" for key, value in fit.parameters.items()),
            ]
            for name, fit in sorted(shape.models.items(), key=lambda entry: entry[1].median_kl)
        ],
        "KL divergence is the information lost when the model's ranked counts stand in for yours. Lower is better.",
    )


def _departures(test: NullTest | None) -> Iterator[str]:
    if test is None or not test.rejected or not test.outside:
        return
    places = [
        f"{each.side} it at "
        + (f"rank {each.first:,}" if each.first == each.last else f"ranks {each.first:,} to {each.last:,}")
        for each in test.outside
    ]
    if (more := len(places) - MOST_RANGES_NAMED) > 0:
        places[MOST_RANGES_NAMED:] = [f"in {about(more)} more places"]
    yield f"The data leave the trees' band: {joined(places)}."
