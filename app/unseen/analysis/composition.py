"""What was counted: the commonest categories, and their shares of each sample and group."""

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from unseen.analysis.options import Options
from unseen.data import CountTable
from unseen.readers.account import shorten
from unseen.readers.levels import in_order
from unseen.readers.tally import LEVEL
from unseen.readers.taxonomy import broader_ranks, last_name
from unseen.results import Model

# As many as colours can tell apart, and as many bars as a page can.
MOST_NAMED, MOST_BARS = 9, 200


class Bar(Model):
    name: str
    group: str = Field(default="", description="Of a sample: its group, if it has one.")
    shares: list[float] = Field(description="Of each name. Those of a group are the means of its samples'.")


class Composition(Model):
    rank: str = Field(default="", description="A rank of the taxonomy, or empty for the categories as they were read.")
    names: list[str] = Field(description=f"The {MOST_NAMED} commonest, over all samples.")
    shares: list[float] = Field(description="Each one's share of all items, or of all presences.")
    samples: list[Bar] = Field(default=[], description=f"Up to {MOST_BARS} that are not empty; past that, none.")
    groups: list[Bar] = []


def compositions(table: CountTable, options: Options) -> list[Composition]:
    """Of the categories and then, for a study, of each rank above them."""
    if not table.labels or not table.counts.nnz:
        return []
    columns = [table.metadata[name] for name in options.factors if name in table.metadata]
    groups = [" × ".join(map(str, values)) * all(values) for values in zip(*columns, strict=True)]
    groups = groups or [""] * len(table.samples)
    found = [_composition("", table.labels, table.counts, table, groups)]
    for rank, labels, codes in broader_ranks(table.taxonomy) if table.taxonomy and len(table.samples) > 1 else ():
        named = np.flatnonzero(codes >= 0)
        adding = csr_array((np.ones(named.size), (named, codes[named])), (codes.size, len(labels)))
        found.append(_composition(rank, labels, table.counts @ adding, table, groups))
    return found


def _composition(rank: str, labels: list[str], counts: csr_array, table: CountTable, groups: list[str]) -> Composition:
    totals, sizes = counts.sum(axis=0), table.counts.sum(axis=1)
    top = np.argsort(-totals, kind="stable")[:MOST_NAMED]
    names = [_name(labels, at, bool(rank), table) for at in top]
    names = [shorten(name if names.count(name) == 1 else labels[at], 200) for name, at in zip(names, top, strict=True)]
    found = Composition(rank=rank, names=names, shares=(totals[top] / sizes.sum()).tolist())
    if len(rows := np.flatnonzero(sizes)) < 2:
        return found
    shares, of_rows = counts[:, top][rows].toarray() / sizes[rows, None], np.array(groups)[rows]
    order = {name: at for at, name in enumerate(in_order(filter(None, of_rows.tolist())))}
    for name in order if len(order) <= MOST_BARS else ():
        found.groups.append(Bar(name=name, shares=shares[of_rows == name].mean(axis=0).round(6).tolist()))
    for row, own in zip(rows, shares.round(6).tolist(), strict=True) if len(rows) <= MOST_BARS else ():
        found.samples.append(Bar(name=table.samples[row], group=groups[row], shares=own))
    found.samples.sort(key=lambda bar: order.get(bar.group, len(order)))
    return found


def _name(labels: list[str], at: int, is_rank: bool, table: CountTable) -> str:
    """A lineage is known by its last name, and a sequence by its taxon. Other paths, such as a page's, stay whole."""
    label, taxonomy = labels[at], table.taxonomy
    if taxonomy and (is_rank or (label == taxonomy.paths[at] and taxonomy.separator in (";", "|", LEVEL))):
        return last_name(label, taxonomy.separator) or label
    taxon = taxonomy and table.sequences and last_name(taxonomy.paths[at], taxonomy.separator)
    return f"{taxon} ({shorten(label, 9)})" if taxon and taxon not in label else label
