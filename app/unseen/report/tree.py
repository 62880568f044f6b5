"""What the random tree predicts from n and k alone, with its notes in words, and its page."""

from unseen.analysis.context import Context
from unseen.analysis.options import Options
from unseen.analysis.shape.result import TreePrediction
from unseen.analysis.shape.tree import RandomTree
from unseen.errors import InputError
from unseen.figures import shape as figures
from unseen.figures.terms import Terms
from unseen.limits import MAX_ITEMS
from unseen.report.page import Block, Fold, Page, Pair, Section, Statement
from unseen.report.sections import (
    shape,
)
from unseen.rounding import about_count, about_total, counted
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
    terms = Terms(options.items_name or "items", options.categories_name or "categories", options.level)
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
        notes=[shape.NOTES[note.code](terms, **note.values) for note in context.notes],
    )


def tree_page(tree: TreePrediction) -> Page:
    terms, given = Terms(), f"{counted(tree.n, 'items')} in {counted(tree.k, 'categories')}"
    answer = Statement(f"The random tree has no finite size for {given}.", doubts=tree.notes)
    if tree.q is not None and tree.unseen is not None:
        before = f"For {given}, the random tree has about {about_total(tree.q, tree.k)} categories, of which "
        answer = Statement(before, f"{about_count(tree.unseen)} are empty", ".", tree.notes)
    blocks: list[Block] = [shape.explanation(terms)]
    if tree.rank_curves and tree.histogram:
        log_log, linear = (figures.rank_abundance(tree.rank_curves, terms, log_ranks=log) for log in (True, False))
        blocks += log_log, Pair([figures.histogram(tree.histogram, terms), linear])
    depths = [figures.depth_law(tree.depth)] if tree.depth else []
    blocks.append(Fold("The tree in numbers", [shape.summary(tree, terms), *depths]))
    return Page(given, [answer], [Section("shape", "Shape", "The shape it expects", blocks)])
