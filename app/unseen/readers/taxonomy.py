"""Finds the paths that may place categories in a hierarchy, and adds categories up to a rank of it."""

import re
from dataclasses import replace

import numpy as np

from unseen.data import Taxonomy
from unseen.errors import InputError
from unseen.readers.account import counted, listing, quote
from unseen.readers.intake import Intake
from unseen.readers.tally import LEVEL, Codes, Tally

SEPARATORS = (LEVEL, ";", "/", " > ", "|", "\\")
# By the letter that stands for each in Kraken's rank codes and in prefixes such as `g__`.
RANKS = {
    "d": "domain",
    "k": "kingdom",
    "p": "phylum",
    "c": "class",
    "o": "order",
    "f": "family",
    "g": "genus",
    "s": "species",
}
EVERY_TAXON = "all"
SAMPLED_PATHS = 500
# The ranks of a lineage that does not name them, as in SILVA's and mothur's.
_USUAL_RANKS = ("domain", "phylum", "class", "order", "family", "genus", "species")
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


def at_rank(tally: Tally, intake: Intake) -> Tally:
    """The categories added up to the `rank` asked for, unless the format has seen to that."""
    taxonomy, wanted = tally.taxonomy, (intake.options.rank or EVERY_TAXON).strip().casefold()
    if taxonomy is None or "rank" in intake.obeyed:
        return tally
    intake.obeyed.add("rank")
    names, separator = taxonomy.level_names, taxonomy.separator
    if not names and separator == ";" and re.match(r"(?:D_0__)?(?:Bacteria|Archaea|Eukaryota)", taxonomy.paths[0]):
        names = _USUAL_RANKS[: max(path.rstrip(";").count(";") for path in taxonomy.paths[:SAMPLED_PATHS]) + 1]
    # The last level of a path of labels is the categories themselves.
    for name in names[: len(names) - (taxonomy.paths is tally.labels)][::-1][:6]:
        if name.casefold() != wanted:
            intake.offer(f"Add the counts up by {name}", rank=name)
    if wanted == EVERY_TAXON:
        return tally
    intake.offer("Count the categories as they are", rank=None)
    folded, number = [name.casefold() for name in names], wanted.removeprefix("level ")
    depth = folded.index(wanted) + 1 if wanted in folded else int(number) if re.fullmatch("[0-9]{1,3}", number) else 0
    if not depth:
        known = f"one of {listing(names)}, or " if names else ""
        raise InputError(f"There is no rank {quote(wanted)}. Set `rank` to {known}the number of a level, from 1.")
    cut = [[level.strip() for level in path.split(separator)[:depth]] for path in taxonomy.paths]
    named = np.array([len(levels) == depth and not _NO_NAME.fullmatch(levels[-1]) for levels in cut])
    rank = names[depth - 1] if depth <= len(names) else f"level {depth}"
    if not named.any():
        raise InputError(f"No category has a name at the rank {quote(rank)}. Choose a broader `rank`.")
    if lost := tally.sums()[~named].sum():
        noun = intake.account.items_name or "items"
        intake.leave_out(f"{counted(lost, noun.removesuffix('s'), noun)} not assigned to any {rank}")
    groups, codes = Codes(), np.full(tally.size, -1)
    codes[named] = groups.of([separator.join(levels) for levels, kept in zip(cut, named, strict=True) if kept])
    intake.describe(f"Categories were added up by {rank}.")
    intake.account.categories_name = plural(rank)
    paths = groups.labels()
    return replace(tally.regrouped(codes), labels=paths, taxonomy=Taxonomy(paths, separator, names[:depth]))
