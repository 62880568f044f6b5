"""The result of the hierarchy part."""

from typing import Literal

from pydantic import Field

from unseen.results import Interval, Model

NodeKind = Literal["branch", "other"]


class BranchTotals(Model):
    n: int = Field(description="Items.")
    k: int = Field(description="Categories seen.")
    singletons: int
    coverage: float | None = Field(
        description="The chance that a further item here is of a category already seen. Null where it is withheld."
    )
    new_categories: Interval | None = Field(description="Expected if the whole sample were doubled.")


class HierarchyLevel(BranchTotals):
    """The sample with every path cut to this depth. A shorter path stays as it is, so every level holds all n items."""

    depth: int = Field(description="From 1, below any root that all paths share.")
    name: str = Field(description="The rank's name where the input gives one, or else such as 'Level 2'.")
    unresolved_items: int = Field(description="Items whose path has no name at this level.")
    unresolved_categories: int = Field(
        description="How many of `k` hold those items: the rest are named at this level."
    )


class Branch(BranchTotals):
    """Its categories are the sample's. Coverage and new categories are null where it is itself one category."""

    label: str
    path: list[str] = Field(description="Its names from the top down, without the shared root; empty for `other`.")
    kind: NodeKind
    share_of_new: float | None = Field(description="Its share of all the new categories expected.")


class Node(Model):
    """A box for a treemap. Parents come first, and a node's children, if it has any, add up to it exactly."""

    id: str
    parent: str = Field(description="Empty for the root.")
    label: str
    kind: NodeKind = Field(description="`other` gathers small siblings, and items that sit in the parent itself.")
    depth: int
    items: int
    categories: int
    new_categories: float | None = Field(description="Expected if the whole sample were doubled.")
    incompleteness: float | None = Field(
        description="new / (seen + new): the share of the categories known after doubling that are missing now."
    )


class Hierarchy(Model):
    root: list[str] = Field(description="The names that every path starts with.")
    additional: int = Field(description="The further items that every forecast here is for: as many again.")
    levels: list[HierarchyLevel] = Field(description="Broadest first. The last is the sample itself.")
    branches: list[Branch] = Field(
        description="The main branches, most items first, then the others and those not seen yet. They add up."
    )
    least_complete: list[Branch] = Field(
        default=[], description="Of all the main branches with at least 20 items, up to 12, lowest coverage first."
    )
    discoveries: list[Branch] = Field(
        description="Where new categories are likeliest, most first. None lies within another. Empty if none is likely."
    )
    nodes: list[Node]
