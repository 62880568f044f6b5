"""Follows a reading down a table to its tally, in each layout. Nothing guesses."""

from dataclasses import replace
from itertools import chain, compress, islice
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from unseen.data import ONLY_SAMPLE, Taxonomy
from unseen.errors import InputError, Offer
from unseen.readers.account import LABEL_BYTES, Intake, numbered, quote
from unseen.readers.body import Body, Rows, not_a_count
from unseen.readers.cells import TIME, Clock, Kind, spell, stem
from unseen.readers.levels import as_metadata
from unseen.readers.profile import TableProfile
from unseen.readers.reading import Reading
from unseen.readers.tally import LEVEL, Codes, Entries, Tally
from unseen.readers.taxonomy import EVERY_TAXON
from unseen.readers.vocabulary import Word, nouns
from unseen.rounding import counted
from unseen.stats.table import Floats


def load(table: TableProfile, reading: Reading, intake: Intake) -> Tally:
    body = Body(table, reading, intake)
    if not reading.counts and reading.layout in ("counts", "frequencies"):
        tally = _run(body)
    elif reading.layout == "frequencies" or (reading.layout == "long" and not reading.labels):
        tally = _unlabelled(body)
    elif reading.layout in ("baskets", "lists"):
        tally = _baskets(body)
    else:
        tally = _matrix(body) if reading.layout == "table" else _records(body)
    body.report()
    share = reading.counts and table[reading.counts[0]].word is Word.SHARE and not reading.is_exact
    fraction = body.fraction or (f"{table.listed(reading.counts[:1])} holds a share" if share else None)
    return replace(tally, fraction=fraction, is_exact=reading.is_exact)


def _no_counts(body: Body) -> InputError:
    return InputError(f"There are no counts in {body.table.listed(body.reading.counts)}. Choose other `count_columns`.")


def _run(body: Body) -> Tally:
    """Every number is a count or, in SpadeR's form of a frequency table, every other one."""
    intake, parts, size = body.intake, [np.zeros(0)], 0
    for rows in body:
        parts.append(rows.values[~rows.blank].ravel())
        intake.check_held(size := size + parts[-1].size, "The list has")
    values = np.concatenate(parts)
    if body.reading.layout == "counts":
        return Tally(csr_array(values[None, :]), [ONLY_SAMPLE], may_hold_totals=not body.reading.is_exact)
    # Incidence frequencies start with the number of sampling units.
    odd, options = values.size % 2, intake.options
    if odd and (options.incidence is False or options.units or values[0] < values[1::2].max(initial=0)):
        raise InputError(
            "A frequency table needs pairs of a count and a number of categories, but there are "
            f"{counted(values.size, 'numbers')}. Add the missing one, or set `layout` to 'counts'."
        )
    pairs = values[odd::2], values[odd + 1 :: 2]
    return Tally.of_frequencies([ONLY_SAMPLE], [pairs], units=[int(values[0])] if odd else None)


def _unlabelled(body: Body) -> Tally:
    """Frequency tables, or lists of counts: one, several side by side, or several stacked under their names."""
    table, reading, samples = body.table, body.reading, _Samples(body)
    parts, codes = [], []
    for rows in body:
        values = rows.values[:, np.argsort(np.argsort(reading.counts))]
        blank = np.broadcast_to(rows.blank, values.shape)[:, sorted(reading.counts).index(reading.counts[0])]
        if (gaps := rows.filled & blank).any():
            line = rows.batch.lines[int(gaps.argmax())]
            raise not_a_count(f"{table.grid.place(line, reading.counts[0])} is empty", None)
        parts.append(values[rows.filled])
        codes.append(samples.of(rows)[rows.filled])
        body.intake.check_held(2 * sum(part.size for part in parts))
    values, sample = np.concatenate(parts), np.concatenate(codes)
    if not values.size:
        raise _no_counts(body)
    if len(reading.counts) > 2 and reading.sample is None:
        names = [table[column].title for column in reading.counts[1:]]
        return Tally.of_frequencies(names, [(values[:, 0], weights) for weights in values.T[1:]])
    ends = np.cumsum(np.bincount(sample, minlength=len(samples.names())))
    own = np.split(values[np.argsort(sample, kind="stable")], ends[:-1])
    weighted = reading.layout == "frequencies"
    tables = [(part[:, 0], part[:, 1:].sum(1)) if weighted else (part.sum(1), np.ones(len(part))) for part in own]
    tally = Tally.of_frequencies(samples.names(), tables)
    return tally if weighted else replace(tally, weights=None)


def _matrix(body: Body) -> Tally:
    """A row for each category, or for each sample."""
    reading, intake = body.reading, body.intake
    in_rows = reading.samples_in_rows
    extras = [(column,) for column in reading.metadata] if in_rows else [reading.taxonomy] * bool(reading.taxonomy)
    groups = [reading.labels] * bool(reading.labels) + extras
    texts, parts, filled, size = [list[str]() for _ in groups], [], [], 0
    for rows in body:
        # A sampling unit with nothing in it is effort too.
        keep = rows.filled | in_rows
        values = rows.values if keep.all() else rows.values[keep]
        cells = np.flatnonzero(values != 0)
        lengths = np.diff(np.searchsorted(cells, np.arange(len(values) + 1) * values.shape[1]))
        parts.append((values.ravel()[cells], cells.astype(np.int32) % np.int32(values.shape[1]), lengths))
        filled.append(rows.filled[keep])
        intake.check_held(size := size + cells.size + len(filled[-1]) * (not reading.labels))
        for columns, known in zip(groups, texts, strict=True):
            known += (new := rows.texts(columns) if keep.all() else list(compress(rows.texts(columns), keep)))
            intake.hold_labels(new)
        if in_rows:
            intake.check_samples(sum(map(len, filled)), as_units=True)
    if not any(part.any() for part in filled):
        raise _no_counts(body)
    data, indices, lengths = map(np.concatenate, zip(*parts, strict=True))
    parts.clear()
    counts = csr_array(
        (data, indices, np.append(0, lengths).cumsum(dtype=np.int32)), (lengths.size, len(reading.counts))
    )
    empty = np.flatnonzero(~np.concatenate(filled)).tolist()
    return _oriented(body, counts, texts, empty)


def _oriented(body: Body, counts: csr_array, texts: list[list[str]], empty: list[int]) -> Tally:
    table, reading = body.table, body.reading
    row_names = texts.pop(0) if reading.labels else None
    names = [table[column].title for column in reading.counts]
    flags: dict[str, Any] = {"may_hold_totals": reading.may_hold_totals, "may_hold_unclassified": True}
    if reading.samples_in_rows:
        samples = row_names or numbered("row", counts.shape[0])
        metadata = {table[c].title: as_metadata(cells) for c, cells in zip(reading.metadata, texts, strict=True)}
        tally = Tally(counts, samples, names if table.has_header else None, metadata=metadata, **flags)
        return _without_strays(tally, empty, body) if body.blanks and row_names else tally.without_samples(empty)
    flags["may_hold_unclassified"] = not row_names or nouns(table.names[reading.labels[-1]], "")[0] != "words"
    samples = names if len(names) > 1 else [ONLY_SAMPLE]
    if row_names and texts:
        row_names = _by_lineage(row_names, texts[0], body.intake)
    return Tally(counts.T.tocsr(), samples, row_names, taxonomy=_taxonomy(body, texts[0] if texts else None), **flags)


def _by_lineage(labels: list[str], paths: list[str], intake: Intake) -> list[str]:
    """Rows with no label would be merged under the first one's lineage. Where they count, each keeps its own."""
    if intake.options.rank in (None, EVERY_TAXON) and not intake.options.keep_unclassified:
        return labels
    return [label or path for label, path in zip(labels, paths, strict=True)]


def _labels_of_records(rows: Rows, reading: Reading, intake: Intake) -> list[str]:
    """For a rank, a record is known by its lineage, since a label such as 'sp.' may stand in several."""
    labels, options = rows.texts(reading.labels), intake.options
    if reading.taxonomy and options.rank not in (None, EVERY_TAXON):
        pairs = zip(labels, rows.texts(reading.taxonomy), strict=True)
        return [label if label in options.skip_rows else path or label for label, path in pairs]
    return _by_lineage(labels, rows.texts(reading.taxonomy), intake) if reading.taxonomy and "" in labels else labels


def _without_strays(tally: Tally, empty: list[int], body: Body) -> Tally:
    """Of the samples that have no count at all, those at the end that are not named like the others are notes."""
    last = max(set(range(len(tally.samples))) - set(empty), default=-1)
    stems = set(map(stem, tally.samples[: last + 1]))
    strays = [row for row in empty if not tally.samples[row] or (row > last and stem(tally.samples[row]) not in stems)]
    body.countless.number -= len(empty) - len(strays)
    return tally.without_samples(strays)


def _taxonomy(body: Body, paths: list[str] | None) -> Taxonomy | None:
    """Its paths are empty where they are the labels themselves."""
    levels = body.reading.taxonomy or body.reading.labels
    names = tuple(body.table[column].title for column in levels) if len(levels) > 1 else ()
    return Taxonomy(paths or [], LEVEL if names else "", names) if paths or names else None


class _Samples:
    """Numbers each row's sample, and keeps the columns that have one value in each sample."""

    def __init__(self, body: Body) -> None:
        self.body, self.codes, self.last = body, Codes(), ""
        self.metadata: dict[int, dict[int, str]] = {column: {} for column in body.reading.metadata}

    def of(self, rows: Rows) -> Any:
        column = self.body.reading.sample
        if column is None:
            return np.zeros(len(rows.filled), dtype=np.int32)
        names = rows.batch.texts(column)
        if self.body.table[column].kind is Kind.DATE:
            names = list(map({stamp: TIME.sub("", stamp) for stamp in set(names)}.__getitem__, names))
        if self.body.reading.fill_down:
            for row, name in enumerate(names):
                self.last = names[row] = name or self.last
        codes = self.codes.of(names)
        self.body.intake.check_samples(len(self.codes), as_units=True)
        for column, known in list(self.metadata.items()):
            pairs = set(zip(codes.tolist(), rows.batch.texts(column), strict=True))
            if any(known.setdefault(code, value) != value for code, value in pairs):
                del self.metadata[column]
        return codes

    def names(self) -> list[str]:
        return [name or "(no sample)" for name in self.codes.labels()] or [ONLY_SAMPLE]

    def described(self) -> dict[str, list[str | None]]:
        table, rows = self.body.table, range(len(self.codes))
        return {table[c].title: as_metadata([known[row] for row in rows]) for c, known in self.metadata.items() if rows}


class _Moments:
    """When each row came: by its date, or else by its place in the file."""

    def __init__(self, body: Body) -> None:
        self.body, self.column = body, body.reading.order
        numbers = self.column is not None and body.table[self.column].kind is Kind.NUMBER
        self.clock = Clock(body.reading.day_first, body.table[self.column or 0].values if numbers else None)
        self.is_dated = self.column is not None and self.clock.is_dated
        self.last = np.nan

    def of(self, rows: Rows) -> Floats:
        if self.column is None:
            return np.arange(rows.batch.lines[0], rows.batch.lines[0] + len(rows.filled), dtype=float)
        stamps = rows.batch.texts(self.column)
        moments = np.fromiter(chain([self.last], map(self.clock.__getitem__, stamps)), float, len(stamps) + 1)
        if (unread := np.isinf(moments[1:]) & rows.filled).any():
            row, roles = int(unread.argmax()), self.body.intake.options.roles
            raise InputError(
                f"A date cannot be read: {self.body.table.grid.place(rows.batch.lines[row], self.column)} holds "
                f"{quote(stamps[row])}. Write it like the others or as 2024-03-31, or choose another `order_column`.",
                [Offer(label="Leave the dates out", options={"roles": [*roles, f"{self.column + 1}=ignored"]})],
            )
        if not (dated := np.isfinite(moments))[1:].all():
            self.body.undated += int((~dated[1:] & rows.filled).sum())
            moments = moments[np.maximum.accumulate(np.where(dated, np.arange(moments.size), 0))]
        self.last = moments[-1]
        return moments[1:]


def _records(body: Body) -> Tally:
    """A category comes in many rows: a log, records, or a long table."""
    reading, intake = body.reading, body.intake
    samples, moments, categories, paths = _Samples(body), _Moments(body), Codes(), list[str]()
    entries, counted_in = Entries(intake, moments.is_dated), set[int]()
    in_order = reading.in_order and (reading.order is not None or not reading.counts)
    for rows in body:
        if not rows.filled.size:
            continue
        known, labels, sample = len(categories), _labels_of_records(rows, reading, intake), samples.of(rows)
        codes = categories.of(labels)
        if len(categories) > known:
            new = np.flatnonzero(codes > np.maximum.accumulate(np.append(known - 1, codes[:-1]))).tolist()
            # A dictionary takes as much again as a list.
            intake.hold_labels([labels[row] for row in new], 2 * LABEL_BYTES + 32)
            paths += map(rows.texts(reading.taxonomy).__getitem__, new) if reading.taxonomy else []
        if reading.counts and reading.sample is not None:
            counted_in.update(np.unique(sample[rows.filled]).tolist())
        counts = rows.values.sum(axis=1) if reading.counts else 1
        entries.add(moments.of(rows) if in_order else 0, sample, codes, counts)
    if not entries.size or body.countless.number == entries.size:
        raise _no_counts(body)
    labels = categories.labels()
    del categories
    matrix, timeline = entries.finish((len(samples.names()), len(labels)), in_order and not body.fraction)
    are_names = body.table[reading.labels[-1]].plain in ("name", "title")
    tally = Tally(
        matrix,
        samples.names(),
        labels,
        taxonomy=_taxonomy(body, paths),
        metadata=samples.described(),
        timeline=timeline,
        may_hold_totals=bool(reading.counts) and reading.may_hold_totals,
        may_hold_unclassified=reading.layout != "log",
        may_hold_nothing=reading.layout == "records" and len(body.table.columns) > 1 and not are_names,
    )
    empty = sorted(set(range(len(tally.samples))) - counted_in) if counted_in else []
    return _without_strays(tally, empty, body) if empty else tally


def _baskets(body: Body) -> Tally:
    """Each line lists the items of one sampling unit or, for `lists`, each column does."""
    intake, categories, size = body.intake, Codes(), 0
    entries, as_units = Entries(intake, is_dated=False), intake.options.incidence is not False
    lists = body.reading.labels if body.reading.layout == "lists" else ()
    for rows in body:
        cells, known = list(map(spell, rows.batch.cells)), len(categories)
        row, column = np.divmod(np.flatnonzero(list(map(bool, cells))), rows.batch.width)
        keep = np.isin(column, lists) | (not lists)
        unit = np.searchsorted(lists, column[keep]) if lists else (size + row) * as_units
        entries.add(size + row[keep], unit, categories.of(list(compress(filter(None, cells), keep))), 1)
        intake.hold_labels(list(islice(reversed(categories.known), len(categories) - known)), 2 * LABEL_BYTES)
        size += len(rows.filled)
        intake.check_samples(len(lists) or size * as_units, as_units=True)
    if not len(categories):
        raise _no_counts(body)
    names = [body.table[column].title for column in lists] or numbered("basket", size * as_units)
    matrix, timeline = entries.finish((len(names) or 1, len(categories)), in_order=not names)
    return Tally(
        matrix, names or [ONLY_SAMPLE], categories.labels(), incidence=as_units and not lists, timeline=timeline
    )
