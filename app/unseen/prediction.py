"""What the random tree predicts from n and k alone, with its notes in words."""

from unseen.analysis.context import Context
from unseen.analysis.options import Options
from unseen.analysis.shape.result import TreePrediction
from unseen.analysis.shape.tree import RandomTree
from unseen.errors import InputError
from unseen.figures.figure import Words
from unseen.limits import MAX_ITEMS
from unseen.report.page import Terms
from unseen.report.sections.shape import NOTES
from unseen.stats.rivals import canonical_sigma


def predict_tree(n: int, k: int, options: Options) -> TreePrediction:
    """q, the empty categories, and the expected rank curve and histogram, for n items seen in k categories."""
    if n % 1 or k % 1:
        raise InputError("The numbers of items n and of categories k must be whole.")
    n, k = int(n), int(k)
    if k < 1:
        raise InputError("The number of categories k must be at least 1.")
    if k > n:
        raise InputError(
            f"{n:,} items cannot fill {k:,} categories. Give the items as n and the categories seen as k, at most n."
        )
    if n > MAX_ITEMS:
        raise InputError(f"The number of items n must be at most {MAX_ITEMS:,}.")
    terms = Terms(Words(options.items_name or "items", options.categories_name or "categories"), options.level)
    context = Context(options, *terms.words)
    tree = RandomTree.for_each([(n, k)], [context])[0]
    return TreePrediction(
        n=n,
        k=k,
        q=tree.q,
        unseen=tree.unseen,
        depth=tree.depth_law(),
        canonical_sigma=canonical_sigma(k),
        rank_curves=tree.rank_curves(),
        histogram=tree.histogram(),
        robustness=tree.robustness(),
        notes=[NOTES[note.code](terms, **note.values) for note in context.notes],
    )
