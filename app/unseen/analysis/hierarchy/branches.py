"""The main branches, and those where the next discoveries are likely."""

from collections.abc import Sequence

import numpy as np

from unseen.analysis.hierarchy.result import Branch, NodeKind
from unseen.analysis.hierarchy.shares import Shares
from unseen.analysis.hierarchy.tree import Tree
from unseen.stats.table import Integers

MAIN_BRANCHES = 20
DOMINANT = 0.9
DISCOVERIES = 10
# Fewer new categories than this round to none.
LEAST_NEW = 0.5


def main_branches(shares: Shares) -> list[Branch]:
    """The largest, the others together, and those not seen yet. The rows add up to the sample and its forecast."""
    tree = shares.tree
    nodes = tree.children(0)
    while True:
        largest = int(nodes[tree.categories[nodes].argmax()])
        children = tree.children(largest)
        if not _dominates(tree, largest) or not tree.is_group[children].any():
            break
        nodes = np.append(nodes[nodes != largest], children)

    nodes = nodes[np.argsort(-tree.items[nodes], kind="stable")]
    listed, small = nodes[:MAIN_BRANCHES], nodes[MAIN_BRANCHES:]
    rows = [_branch(shares, node) for node in listed.tolist()]
    rest = [int(totals[0] - totals[listed].sum()) for totals in (tree.items, tree.categories, tree.singletons)]
    if rest[0]:
        rows.append(_row(shares, "All others", "other", rest, float(shares.of_new[small].sum())))
    unseen = max(1 - float(shares.of_new[nodes].sum()), 0)
    return [*rows, _row(shares, "Branches not seen yet", "other", [0, 0, 0], unseen)]


def discoveries(shares: Shares) -> list[Branch]:
    """Branches that hold much of the forecast are opened, as long as their children keep most of it."""
    tree, new = shares.tree, shares.new
    found: list[Integers] = []
    opened = [0]
    for node in opened:
        children = tree.children(node)
        for child in children[new[children] > new[0] / DISCOVERIES].tolist():
            below = np.sort(new[tree.children(child)])[-DISCOVERIES:]
            if below[below >= LEAST_NEW].sum() > new[child] / 2:
                opened.append(child)
        found.append(children[~np.isin(children, opened)])
    nodes = np.concatenate(found)
    nodes = nodes[new[nodes] >= LEAST_NEW]
    return [_branch(shares, node) for node in nodes[np.argsort(-new[nodes], kind="stable")[:DISCOVERIES]].tolist()]


def _dominates(tree: Tree, node: int) -> bool:
    """Whether a branch is as good as the whole, as Bacteria often is, so that its children would say more."""
    items, categories = (totals[node] / totals[0] for totals in (tree.items, tree.categories))
    return bool(tree.categories[node] >= MAIN_BRANCHES and categories >= 0.5 and max(items, categories) >= DOMINANT)


def _branch(shares: Shares, node: int) -> Branch:
    tree = shares.tree
    totals = [int(totals[node]) for totals in (tree.items, tree.categories, tree.singletons)]
    share = float(shares.of_new[node]) if tree.is_group[node] else None
    return _row(shares, tree.label(node), "branch", totals, share, tree.path(node))


def _row(
    shares: Shares, label: str, kind: NodeKind, totals: list[int], share: float | None, path: Sequence[str] = ()
) -> Branch:
    n, k, singletons = totals
    return Branch(
        label=label,
        path=list(path),
        kind=kind,
        n=n,
        k=k,
        singletons=singletons,
        coverage=None if share is None else shares.coverage(share, n),
        new_categories=None if share is None else shares.new_categories(share),
        share_of_new=share,
    )
