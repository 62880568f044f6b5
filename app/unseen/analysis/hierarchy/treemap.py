"""The boxes of the treemap: the largest nodes, and one for the rest of each parent."""

import numpy as np

from unseen.analysis.hierarchy.result import Node, NodeKind
from unseen.analysis.hierarchy.shares import Shares
from unseen.results import plotted

NAMED_BOXES = 200
# A smaller share of the items than this would be thinner than a pixel.
LEAST_SHARE = 1e-3


def boxes(shares: Shares, root_label: str) -> list[Node]:
    tree, new = shares.tree, shares.new
    can_grow = tree.is_group & (shares.whole is not None)
    visible = np.flatnonzero(tree.items >= LEAST_SHARE * tree.items[0])
    # No child has more items than its parent, and ties go to the earlier node, so every parent is kept too.
    kept = visible[np.argsort(-tree.items[visible], kind="stable")[:NAMED_BOXES]]
    kept = kept[np.argsort(tree.depth[kept], kind="stable")]

    found = [
        _box(
            (str(node), str(tree.parent[node]) if node else ""),
            tree.label(node) if node else root_label,
            "branch",
            int(tree.depth[node]),
            (int(tree.items[node]), int(tree.categories[node])),
            float(new[node]) if can_grow[node] else None,
        )
        for node in kept.tolist()
    ]
    for node in np.unique(tree.parent[kept[1:]]).tolist():
        drawn = kept[tree.parent[kept] == node]
        items, categories = (int(totals[node] - totals[drawn].sum()) for totals in (tree.items, tree.categories))
        if items:
            hidden = np.setdiff1d(tree.children(node), drawn, assume_unique=True)
            found.append(
                _box(
                    (f"{node}-other", str(node)),
                    "Others" if hidden.size else "Not subdivided",
                    "other",
                    int(tree.depth[node]) + 1,
                    (items, categories),
                    float(new[hidden].sum()) if can_grow[hidden].any() else None,
                )
            )
    return found


def _box(
    ids: tuple[str, str], label: str, kind: NodeKind, depth: int, totals: tuple[int, int], new: float | None
) -> Node:
    items, categories = totals
    rounded, incompleteness = (None, None) if new is None else plotted([new, new / (categories + new)])
    return Node(
        id=ids[0],
        parent=ids[1],
        label=label,
        kind=kind,
        depth=depth,
        items=items,
        categories=categories,
        new_categories=rounded,
        incompleteness=incompleteness,
    )
