"""Finds the paths that may place categories in a hierarchy, and adds categories up to a rank of it."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from unseen.data import Taxonomy
from unseen.errors import InputError
from unseen.readers.account import Intake, listing, quote
from unseen.readers.tally import LEVEL, Tally
from unseen.rounding import counted
from unseen.stats.table import Integers

SEPARATORS = (LEVEL, ";", "/", " > ", "|", "\\")
# By its initial, which stands for each in Kraken's rank codes and in prefixes such as `g__`.
RANKS = {name[0]: name for name in ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")}
EVERY_TAXON = "all"
SAMPLED_PATHS = 500
# Cutting more paths than this at every rank takes longer than their analysis.
MAX_CUT_PATHS = 200_000
# The ranks of a lineage that does not name them, as in SILVA's and mothur's.
_USUAL_RANKS = tuple(name for name in RANKS.values() if name != "kingdom")
_NO_NAME = re.compile(r"(?:(?:[a-z]|sk|d_\d+)?__|na|un(?:assigned|classified|identified)|.*_unclassified)?", re.I)


def plural(rank: str) -> str:
    known = {"species": "species", "genus": "genera", "family": "families", "order": "orders", "class": "classes"}
    return known.get(rank.lower(), "phyla" if rank.lower() == "phylum" else "taxa")


def with_taxonomy(tally: Tally, intake: Intake) -> Tally:
    """With the separator and the ranks of its paths, if it has any. This never changes what a category is."""
    given = tally.taxonomy or Taxonomy([], "")
    paths = given.paths or tally.labels
    if not paths or not tally.poolable:
        return replace(tally, taxonomy=None)
    sampled = paths[:: max(1, len(paths) // SAMPLED_PATHS)]
    uses = {mark: sum(mark in path for path in sampled) for mark in SEPARATORS}
    separator = next((mark for mark in SEPARATORS if 4 * uses[mark] >= len(sampled)), LEVEL if given.paths else "")
    if not (separator := LEVEL if uses[LEVEL] else separator):
        return replace(tally, taxonomy=None)
    if separator == ";" and any(");" in path for path in sampled):
        # mothur follows each rank with its confidence, which differs from OTU to OTU.
        paths = [re.sub(r"\(\d+\);", ";", path) for path in paths]
    intake.check_nesting(max(path.count(separator) for path in paths) + 1)
    return replace(tally, taxonomy=Taxonomy(paths, separator, given.level_names or _rank_names(sampled, separator)))


def _rank_names(paths: list[str], separator: str) -> tuple[str, ...]:
    names: dict[int, str] = {}
    for path in paths:
        for level, part in enumerate(path.split(separator)):
            letter, prefixed, _ = part.strip().lower().partition("__")
            if prefixed and letter in RANKS:
                names.setdefault(level, RANKS[letter])
    return tuple(names.get(level, f"level {level + 1}") for level in range(max(names, default=-1) + 1))


def _ranks_of(taxonomy: Taxonomy) -> tuple[str, ...]:
    is_usual = taxonomy.separator == ";" and re.match(r"(?:D_0__)?(?:Bacteria|Archaea|Eukaryota)", taxonomy.paths[0])
    if taxonomy.level_names or not is_usual:
        return taxonomy.level_names
    return _USUAL_RANKS[: max(path.rstrip(";").count(";") for path in taxonomy.paths[:SAMPLED_PATHS]) + 1]


def _cut(taxonomy: Taxonomy, depth: int) -> tuple[list[str], Integers]:
    """The distinct paths down to a level, and each category's number among them, or -1 if it has no name there."""
    taxa, numbers = dict[str, int](), {}
    for path in dict.fromkeys(taxonomy.paths):
        levels = [level.strip() for level in path.split(taxonomy.separator)[:depth]]
        is_named = len(levels) == depth and not _NO_NAME.fullmatch(levels[-1])
        numbers[path] = taxa.setdefault(taxonomy.separator.join(levels), len(taxa)) if is_named else -1
    return list(taxa), np.fromiter(map(numbers.__getitem__, taxonomy.paths), np.int64)


def last_name(path: str, separator: str) -> str:
    """The deepest taxon that has a name, without a prefix such as g__."""
    named = [level for level in map(str.strip, path.split(separator)) if not _NO_NAME.fullmatch(level)]
    return re.sub(r"^(?:[a-z]|sk|D_\d+)__", "", named[-1]) if named else ""


def broader_ranks(taxonomy: Taxonomy) -> Iterator[tuple[str, list[str], Integers]]:
    """Each rank that has several taxa and joins some categories, with those taxa, and each category's number."""
    ranks = _ranks_of(taxonomy) or ("level 1", "level 2", "level 3")
    for depth, rank in enumerate(ranks[: len(RANKS)] if len(taxonomy.paths) <= MAX_CUT_PATHS else (), 1):
        paths, codes = _cut(taxonomy, depth)
        if 1 < len(paths) < (codes >= 0).sum():
            yield rank, paths, codes


def at_rank(tally: Tally, intake: Intake) -> Tally:
    """The categories added up to the `rank` asked for, unless the format has seen to that."""
    taxonomy, wanted = tally.taxonomy, (intake.options.rank or EVERY_TAXON).strip().casefold()
    if taxonomy is None or "rank" in intake.obeyed:
        return tally
    intake.obeyed.add("rank")
    names = _ranks_of(taxonomy)
    # The last level of a path of labels is the categories themselves.
    for name in names[: len(names) - (taxonomy.paths is tally.labels)][::-1][:6]:
        if name.casefold() != wanted:
            intake.offer(f"Add the counts up by {name}", rank=name)
    if wanted == EVERY_TAXON:
        return tally
    intake.offer("Count the categories as they are", rank=None)
    if tally.units:
        raise InputError("Two species may share their units, so their frequencies cannot be added up to a `rank`.")
    folded, number = [name.casefold() for name in names], wanted.removeprefix("level ")
    depth = folded.index(wanted) + 1 if wanted in folded else int(number) if re.fullmatch("[0-9]{1,3}", number) else 0
    if not depth:
        known = f"one of {listing(names)}, or " if names else ""
        raise InputError(f"There is no rank {quote(wanted)}. Set `rank` to {known}the number of a level, from 1.")
    paths, codes = _cut(taxonomy, depth)
    rank = names[depth - 1] if depth <= len(names) else f"level {depth}"
    if not paths:
        raise InputError(f"No category has a name at the rank {quote(rank)}. Choose a broader `rank`.")
    if lost := tally.sums()[codes < 0].sum():
        noun = intake.account.items_name or "items"
        intake.leave_out(f"{counted(lost, noun)} not assigned to any {rank}")
    intake.describe(f"Categories were added up by {rank}.")
    intake.account.categories_name = plural(rank)
    return replace(tally.regrouped(codes), labels=paths, taxonomy=Taxonomy(paths, taxonomy.separator, names[:depth]))
