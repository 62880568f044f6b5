"""The user's hierarchy, sized by items and coloured by what is missing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from unseen.analysis.hierarchy.result import Hierarchy, Node
from unseen.analysis.rounding import about_count
from unseen.figures.figure import Figure, Words, base_layout, plain

COMPLETE_TO_MISSING = [[0, "#eef4f3"], [0.5, "#f5c26b"], [1, "#c8431b"]]
ONE_CATEGORY = "#e4e4e6"


@dataclass(frozen=True)
class Icicle(Figure):
    nodes: Sequence[Node]
    words: Words

    def spec(self) -> dict[str, Any]:
        missing = [node.incompleteness or 0 for node in self.nodes]
        scale = {"orientation": "h", "y": -0.02, "yanchor": "top", "thickness": 10, "tickformat": ".2~p"}
        trace = {
            "type": "icicle",
            "ids": [node.id for node in self.nodes],
            "parents": [node.parent for node in self.nodes],
            "labels": [plain(node.label) for node in self.nodes],
            "values": [node.items for node in self.nodes],
            "hovertext": [self._describe(node) for node in self.nodes],
            "hoverinfo": "text",
            "branchvalues": "total",
            "maxdepth": 4,
            "sort": False,
            "leaf": {"opacity": 1},
            "marker": {
                "colors": [ONE_CATEGORY if node.incompleteness is None else node.incompleteness for node in self.nodes],
                "colorscale": COMPLETE_TO_MISSING,
                "cmin": 0,
                "cmax": max(*missing, 0.01),
                "colorbar": {**scale, "title": {"text": "Share still missing", "side": "bottom"}},
                "line": {"color": "white", "width": 1},
            },
        }
        return {"data": [trace], "layout": {**base_layout(), "uniformtext": {"minsize": 10, "mode": "hide"}}}

    def rows(self) -> Iterator[Sequence[object]]:
        yield list(Node.model_fields)
        yield from (list(node.model_dump().values()) for node in self.nodes)

    def _describe(self, node: Node) -> str:
        lines = [node.label, f"{self.words.items}: {node.items:,}", f"{self.words.categories}: {node.categories:,}"]
        if node.new_categories is not None:
            lines.append(f"new on doubling: {about_count(node.new_categories)}")
        return "<br>".join(map(plain, lines))


def icicle(hierarchy: Hierarchy, words: Words) -> Icicle:
    caption = (
        f"Height is {words.items}. Darker is less complete: of the {words.categories} that twice the effort would "
        "find there, a larger share is missing now. Click a box to look inside."
    )
    return Icicle("hierarchy", "Where it is least complete", caption, hierarchy.nodes, words)
