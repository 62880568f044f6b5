"""From what was loaded to a count table: the steps that all formats take."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import fields, replace

import numpy as np

from unseen.data import ONLY_SAMPLE, POOLED, CountTable
from unseen.errors import InputError, LimitError
from unseen.limits import MAX_ITEMS
from unseen.readers import select
from unseen.readers.account import Intake, listing
from unseen.readers.incidence import as_incidence, with_units
from unseen.readers.options import DataKind
from unseen.readers.scale import as_whole_counts, divided
from unseen.readers.tally import Codes, Tally
from unseen.readers.taxonomy import at_rank, with_taxonomy
from unseen.readers.totals import without_totals, without_unclassified
from unseen.readers.values import NO_COUNTS
from unseen.readers.vocabulary import mostly
from unseen.rounding import counted

MAX_NAME_LENGTH = 200
# Past this many labels, spellings are not compared: in so long a list, case is meant.
MAX_COMPARED_LABELS = 5000
_SEQUENCE = re.compile(r"(?:z?otu|asv|denovo)[ _.-]?\d+|[acgtn]{30,}|[0-9a-f]{32}", re.IGNORECASE)


def tidied(tally: Tally, intake: Intake) -> Tally:
    """One file's tally, without its totals and with each label once."""
    if not tally.samples or not tally.size:
        raise InputError(NO_COUNTS)
    tally = without_totals(tally, intake)
    labels = tally.labels
    # Sorting hashes takes a fraction of the memory of a set.
    if labels and not np.diff(np.sort(np.fromiter(map(hash, labels), np.int64, len(labels)))).all():
        intake.hold_labels(labels, overhead=32)
        tally = tally.regrouped(Codes().of(labels).astype(np.int64))
        intake.describe(f"{counted(len(labels) - tally.size, 'repeated labels')} had the counts added to the first.")
    labels = tally.labels or []
    # The literature writes f1 for the number of categories seen once, f2 for those seen twice, and so on.
    as_written = tally.is_exact or tally.timeline or len(tally.samples) > 1 or intake.options.layout
    if as_written or labels[:2] != ["f1", "f2"] or not all(re.fullmatch("f[0-9]{1,15}", label) for label in labels):
        return tally
    intake.describe("f1 is the number of categories seen once, f2 of those seen twice, and so on.")
    intake.offer("f1, f2, ... are the names of categories", layout="table")
    pairs = [int(label[1:]) for label in labels], tally.sums()
    return Tally.of_frequencies(tally.samples, [pairs], fraction=tally.fraction)


def finish(tally: Tally, intake: Intake) -> CountTable:
    """The format and the labels propose a kind of data, and `kind` stands over them."""
    account, given = intake.account, intake.options.kind
    if given == "libraries" and account.categories_name is None:
        intake.recognise(account.format, "reads", "molecules")
    elif given not in (None, "libraries") and account.categories_name == "molecules":
        intake.recognise(account.format, "reads" if given == "sequences" else None)
    # Shares are of a whole that includes what was not classified.
    tally = _as_counts(tally, intake)
    sequences = account.items_name in ("reads", "sequences") or mostly(_SEQUENCE, tally.labels or [""])
    tally = _without_zeros(without_unclassified(tally, intake), intake)
    tally = at_rank(with_taxonomy(tally, intake), intake)
    tally = divided(as_incidence(tally, intake), intake)
    proposed: DataKind = "sequences" if sequences else "general"
    account.kind = given or ("libraries" if account.categories_name == "molecules" else proposed)
    return _as_table(replace(tally, sequences=account.kind != "general"), intake)


def _as_table(tally: Tally, intake: Intake) -> CountTable:
    intake.check_samples(len(tally.samples), as_units=tally.incidence)
    sizes = tally.sample_sizes()
    if (sizes.sum() if tally.poolable else sizes.max()) > MAX_ITEMS:
        raise LimitError(
            f"The counts add up to more than {MAX_ITEMS:.0e} items, the most that can be analysed. "
            "Check that no column of identifiers was read as counts."
        )
    tally = replace(tally, counts=tally.counts.astype(np.int64), samples=_distinct(tally.samples))
    _report(tally, intake)
    if preview := intake.account.preview:
        preview.samples, preview.items = len(tally.samples), int(sizes.sum()) + sum(tally.wasted or [])
        preview.categories = tally.size if tally.weights is None else int(tally.weights.sum())
    return CountTable(**{field.name: getattr(tally, field.name) for field in fields(CountTable)})


def _as_counts(tally: Tally, intake: Intake) -> Tally:
    """Whole counts in the samples that `pool_by` makes. Shares cannot be added, and presence stays presence."""
    options = intake.options
    if not options.pool_by:
        return as_whole_counts(with_units(tally, intake), intake)
    if not (tally.incidence or options.incidence or options.units):
        tally = as_whole_counts(tally, intake)
    return with_units(select.pooled(tally, intake), intake)


def _without_zeros(tally: Tally, intake: Intake) -> Tally:
    empty = tally.sums() == 0
    zeros = int(empty.sum() if tally.weights is None else tally.weights[empty].sum(dtype=float))
    # A sample with nothing in it was given a row with no label.
    if zeros := zeros - (tally.labels is not None and zeros > 0 and "" in tally.labels):
        where = " in every sample" if len(tally.samples) > 1 and tally.poolable else ""
        intake.leave_out(f"{counted(zeros, 'categories')} with a count of zero{where}")
    return tally.without_categories(empty)


def _distinct(names: list[str]) -> list[str]:
    """Samples are asked for by name, so a repeated name gets a number."""
    uses, distinct = Counter([POOLED]), []
    for position, given in enumerate(names, 1):
        name = stem = given[:MAX_NAME_LENGTH] or f"sample {position}"
        while uses[name]:
            uses[stem] += 1
            name = f"{stem} ({uses[stem]})"
        uses[name] += 1
        distinct.append(name)
    return distinct


def _report(tally: Tally, intake: Intake) -> None:
    samples = [ONLY_SAMPLE] if tally.incidence else tally.samples
    intake.describe(f"{counted(len(samples), 'samples')}{f': {listing(samples)}' if len(samples) > 1 else ''}.")
    if len(samples) > 1 and not tally.poolable and not tally.units and intake.account.categories_name != "molecules":
        intake.note(
            "not_pooled",
            "The samples were not pooled: nothing says which of their categories are the same. For a pool, give "
            "each category's label.",
        )
    for noun, names in (("category", tally.labels or []), ("sample", tally.samples)):
        spellings = defaultdict(list)
        for name in names if len(names) <= MAX_COMPARED_LABELS else []:
            spellings[unicodedata.normalize("NFKC", name).lower().rstrip(".")].append(name)
        if len(alike := max(spellings.values(), key=len, default=[])) > 1:
            intake.note(
                "similar_labels",
                f"Some labels differ only in letter case, encoding or a full stop, such as {listing(alike, 2)}. "
                f"Each spelling was counted as a {noun} of its own. If they are the same, correct the file.",
            )
