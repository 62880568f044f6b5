"""From a reader's tally to samples: the steps that are the same for every format."""

from collections import Counter

import numpy as np
from scipy.sparse import csr_array

from unseen.data import POOLED, CountTable, Sample, Timeline
from unseen.errors import InputError, LimitError
from unseen.limits import MAX_ITEMS
from unseen.readers.incidence import as_incidence
from unseen.readers.labels import factorize
from unseen.readers.ledger import Ledger, counted, listing
from unseen.readers.lineages import taxonomy_of
from unseen.readers.scale import as_whole_counts, divided, note_common_factor
from unseen.readers.tally import Tally
from unseen.readers.totals import without_totals
from unseen.readers.values import Counts

MAX_NAME_LENGTH = 200
# Past this many labels, spellings are not compared: in so long a list, case is meant.
MAX_COMPARED_LABELS = 5000


def assemble(tally: Tally, ledger: Ledger, explicit: bool = False) -> CountTable:
    """`explicit` data came with their structure stated, so their values are not used to guess another."""
    if not tally.names or not tally.size:
        raise InputError("There are no counts in the input. Give one count a line, or labels with their counts.")
    tally = without_totals(tally, ledger)
    rows, tally = tally.size, tally.merged()
    if tally.size < rows:
        ledger.describe(f"{counted(rows - tally.size, 'repeated label')} had the counts added to the first.")
    if not explicit:
        tally = _as_frequency_counts(tally, ledger)
    tally = as_incidence(tally, ledger, explicit)
    tally = divided(as_whole_counts(tally, ledger), ledger)
    counts = tally.pooled
    items = counts.sum(dtype=np.float64) if tally.poolable and not tally.weights else tally.sample_sizes().max()
    if items > MAX_ITEMS:
        raise LimitError(
            f"The counts add up to more than {MAX_ITEMS:.0e} items, the most that can be analysed. "
            "Check that no column of identifiers was read as counts."
        )
    rows_of = tally.by_unit or tally
    table = CountTable(
        _matrix(rows_of),
        _distinct(rows_of.names),
        None if tally.labels is None else tally.labels.to_list(),
        np.concatenate(tally.weights).astype(np.int64) if tally.weights else None,
        rows_of.poolable,
        incidence=tally.by_unit is not None,
        units=None if tally.by_unit else tally.units or None,
        taxonomy=taxonomy_of(tally, counts, ledger) if tally.poolable else None,
        timeline=None if tally.arrivals is None else Timeline.of(tally.arrivals, tally.arrival_samples),
    )
    _report(tally, counts, table.each_sample(), ledger)
    return table


def _as_frequency_counts(tally: Tally, ledger: Ledger) -> Tally:
    """The literature writes f1 for the number of categories seen once, f2 for those seen twice, and so on."""
    labels = tally.labels
    if labels is None or len(tally.names) > 1 or tally.arrivals is not None or labels.head(2).to_list() != ["f1", "f2"]:
        return tally
    if not labels.str.contains(r"^f[0-9]{1,15}$").all() or ledger.options.layout:
        return tally
    ledger.describe("f1 is the number of categories seen once, f2 of those seen twice, and so on.")
    ledger.offer("f1, f2, ... are the names of categories", layout="table")
    counts = labels.str.slice(1).cast(int).to_numpy()
    return Tally.of_counts(counts, weights=[tally.pooled], fraction=tally.fraction)


def _matrix(tally: Tally) -> csr_array:
    """Frequency tables share no column, since each has weights of its own."""
    values = [np.ceil(counts).astype(np.int64) for _, counts in tally.columns]
    starts = np.cumsum([0, *(row.size for row in values)])
    everywhere = np.arange(tally.size)
    indices = np.arange(starts[-1]) if tally.weights else np.concatenate([everywhere[c.where] for c in tally.columns])
    shape = len(values), starts[-1] if tally.weights else tally.size
    matrix = csr_array((np.concatenate(values), indices, starts), shape)
    matrix.eliminate_zeros()
    return matrix


def _distinct(names: list[str]) -> list[str]:
    """Samples are asked for by name, so a repeated name gets a number."""
    uses, distinct = Counter([POOLED]), []
    for position, given in enumerate(names, 1):
        name = stem = given[:MAX_NAME_LENGTH].encode(errors="backslashreplace").decode() or f"sample {position}"
        while uses[name]:
            uses[stem] += 1
            name = f"{stem} ({uses[stem]})"
        uses[name] += 1
        distinct.append(name)
    return distinct


def _report(tally: Tally, counts: Counts, samples: list[Sample], ledger: Ledger) -> None:
    names = f": {listing(sample.name for sample in samples)}" if len(samples) > 1 else ""
    ledger.describe(f"{counted(len(samples), 'sample')}{names}.")
    zeros = tally.size - int(np.count_nonzero(counts))
    if tally.weights:
        pairs = zip(tally.columns, tally.weights, strict=True)
        zeros = sum(int(weights[column.counts == 0].sum()) for column, weights in pairs)
    if zeros:
        where = " in every sample" if len(samples) > 1 and tally.poolable else ""
        ledger.leave_out(f"{counted(zeros, 'category', 'categories')} with a count of zero{where}")
    if len(samples) > 1 and not tally.poolable and not tally.units:
        ledger.note(
            "not_pooled",
            "The samples were not pooled: nothing says which of their categories are the same. For a pool, give "
            "each category's label.",
        )
    if not tally.units:
        note_common_factor([sample.table for sample in samples], ledger)
    if tally.labels is not None and tally.size <= MAX_COMPARED_LABELS:
        codes, firsts = factorize(tally.labels.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end("."))
        if firsts.size < tally.size:
            alike = tally.labels.filter(codes == np.bincount(codes).argmax())
            ledger.note(
                "similar_labels",
                f"Some labels differ only in letter case, encoding or a full stop, such as {listing(alike, 2)}. "
                "Each spelling was counted as a category of its own. If they are the same, correct the file.",
            )
