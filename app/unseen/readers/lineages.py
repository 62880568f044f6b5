"""Finds the paths that may place categories in a hierarchy. It never changes what a category is."""

from unseen.data import Taxonomy
from unseen.readers.labels import LEVEL
from unseen.readers.ledger import Ledger
from unseen.readers.tally import Tally
from unseen.readers.values import Counts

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
SAMPLED_PATHS = 500
MIN_SHARE = 0.25


def taxonomy_of(tally: Tally, counts: Counts, ledger: Ledger) -> Taxonomy | None:
    paths = tally.labels if tally.parents is None else tally.parents
    if paths is None or not counts.any():
        return None
    sampled = paths.gather_every(max(1, len(paths) // SAMPLED_PATHS)).to_list()
    uses = {separator: sum(separator in path for path in sampled) for separator in SEPARATORS}
    separator = next((mark for mark in SEPARATORS if uses[mark] >= MIN_SHARE * len(sampled)), None)
    if uses[LEVEL] or (separator is None and tally.parents is not None):
        separator = LEVEL
    if separator is None:
        return None
    if separator == ";":  # mothur follows each rank with its confidence, which differs from OTU to OTU.
        paths = paths.str.replace_all(r"\(\d+\);", ";")
    ledger.check_nesting(int(paths.str.count_matches(separator, literal=True).to_numpy().max()) + 1)
    names = tally.level_names or _rank_names(sampled, separator)
    return Taxonomy(paths.to_list(), separator, names)


def _rank_names(paths: list[str], separator: str) -> tuple[str, ...]:
    names: dict[int, str] = {}
    for path in paths:
        for level, part in enumerate(path.split(separator)):
            letter, prefixed, _ = part.strip().lower().partition("__")
            if prefixed and letter in RANKS:
                names.setdefault(level, RANKS[letter])
    return tuple(names.get(level, f"level {level + 1}") for level in range(max(names, default=-1) + 1))
