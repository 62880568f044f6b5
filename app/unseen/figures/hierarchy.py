"""The user's hierarchy, sized by items and coloured by what is missing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from unseen.analysis.hierarchy.result import Hierarchy, Node
from unseen.analysis.rounding import about_count
from unseen.figures.figure import Figure, Words, base_layout, plain, shortened

COMPLETE_TO_MISSING = [[0, "#eef4f3"], [0.5, "#f5c26b"], [1, "#c8431b"]]
ONE_CATEGORY = "#e4e4e6"


@dataclass(frozen=True)
class Treemap(Figure):
    nodes: Sequence[Node]
    words: Words

    def spec(self) -> dict[str, Any]:
        missing = [node.incompleteness or 0 for node in self.nodes]
        scale = {"orientation": "h", "y": -0.02, "yanchor": "top", "thickness": 10, "tickformat": ".2~p"}
        trace = {
            "type": "treemap",
            "ids": [node.id for node in self.nodes],
            "parents": [node.parent for node in self.nodes],
            "labels": [plain(shortened(node.label)) for node in self.nodes],
            "values": [node.items for node in self.nodes],
            "hovertext": [self._describe(node) for node in self.nodes],
            "hoverinfo": "text",
            "branchvalues": "total",
            "maxdepth": 3,
            "sort": False,
            "marker": {
                "colors": [ONE_CATEGORY if node.incompleteness is None else node.incompleteness for node in self.nodes],
                "colorscale": COMPLETE_TO_MISSING,
                "cmin": 0,
                "cmax": max(*missing, 0.01),
                "colorbar": {
                    **scale,
                    "title": {"text": plain(f"Share of its {self.words.categories} still to find"), "side": "bottom"},
                },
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


def treemap(hierarchy: Hierarchy, words: Words) -> Treemap:
    caption = (
        f"Area is {words.items}. Colour is the share of a branch's {words.categories} still to find, among those that "
        f"twice the effort would know. It is not coverage, which counts {words.items}. Click a box to look inside."
    )
    return Treemap("hierarchy", "Where it is least complete", caption, hierarchy.nodes, words)
