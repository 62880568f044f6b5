"""Several files as one table, in which labels say which categories are the same."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from unseen.data import Taxonomy
from unseen.errors import InputError, LimitError, Offer, Question
from unseen.readers import metadata, select
from unseen.readers.account import Account, listing, quote
from unseen.readers.decode import File, decode
from unseen.readers.finish import tidied
from unseen.readers.grid import Grid
from unseen.readers.intake import LABEL_BYTES, Intake
from unseen.readers.tally import Codes, Entries, Tally
from unseen.readers.text import FORMATS, Text, delimited
from unseen.rounding import counted
from unseen.stats.timeline import Timeline

# So many files that are unlike the others are tried as their metadata.
MAX_ODD_FILES = 3
_PLAIN = (*FORMATS.values(), "Classic QIIME table")
Reader = Callable[[File, Intake], tuple[Tally, object]]


@dataclass(frozen=True, eq=False)
class _Part:
    """One file. Files share their labels, so each is held once, and `codes` stand for those of this tally."""

    file: File
    tally: Tally
    intake: Intake
    codes: NDArray[np.int32] | None


class _Labels(Codes):
    def __init__(self) -> None:
        super().__init__()
        self.paths: dict[int, str] = {}
        self.last: tuple[list[str], NDArray[np.int32]] = [], np.zeros(0, np.int32)

    def part(self, file: File, tally: Tally, own: Intake, intake: Intake) -> _Part:
        if not tally.labels:
            return _Part(file, tally, own, None)
        # A program often lists the same labels for every sample, and comparing them is quicker than looking them up.
        known, codes = len(self), self.last[1] if tally.labels == self.last[0] else self.of(tally.labels)
        self.last = tally.labels, codes
        new = np.flatnonzero(codes >= known).tolist()
        intake.hold_labels([tally.labels[at] for at in new], 2 * LABEL_BYTES)
        taxonomy = tally.taxonomy
        if taxonomy and taxonomy.paths:
            self.paths |= {int(codes[at]): taxonomy.paths[at] for at in new}
        return _Part(file, replace(tally, labels=None, taxonomy=taxonomy and replace(taxonomy, paths=[])), own, codes)


def several(
    files: list[File], read: Reader, intake: Intake, from_archive: bool = False
) -> tuple[Tally, dict[str, Grid | File]]:
    """Each file is read with the same options. One that describes the others' samples is given back beside them."""
    intake.check_samples(len(files), as_units=True)
    wanted = intake.options.metadata_sheet
    beside: dict[str, Grid | File] = {file.name: file for file in files if file.name == wanted}
    files = [file for file in files if file.name != wanted]
    parts, failures = _read_each(files, read, labels := _Labels(), intake)
    if not wanted and (sheet := _describing(parts, failures, labels, intake)):
        beside[sheet.name] = sheet
    if error := next((error for file, error in failures.items() if file.name not in beside), None):
        raise error
    parts = [part for part in parts if part.file.name not in beside]
    if not parts:
        raise InputError(f"No row of any file meets {listing(intake.options.where)}. Change `where`.")
    if from_archive and len({part.codes is None for part in parts}) > 1:
        names = listing(part.file.name for part in parts)
        raise InputError(f"The files of the archive are not of one kind: {names}. Choose one as the `sheet`.")
    _report(parts, intake)
    return _combined(parts, labels, intake), beside


def _read_each(
    files: list[File], read: Reader, labels: _Labels, intake: Intake
) -> tuple[list[_Part], dict[File, InputError]]:
    parts, failures, cells, pattern = list[_Part](), dict[File, InputError](), 0, None
    for file in files:
        own = _own(intake, file)
        try:
            with own.files:
                tally = pattern.read(file, own) if pattern else None
                if tally is None:
                    tally = read(file, own := replace(_own(intake, file), files=own.files))[0]
                    pattern = _Pattern.of(own) if tally.labels else None
        except select.NothingKept:
            intake.absorb(own)
            intake.leave_out(f"the file {quote(file.name)}, where no row meets the conditions")
            continue
        except InputError as error:
            error.detail = f"In {quote(PurePath(file.name).name)}: {error.detail}"
            error.args, error.preview = (error.detail,), error.preview or own.account.preview
            error.readings += own.account.readings
            failures[file] = error
            if isinstance(error, LimitError):
                raise
            # One file may be metadata, so its fault waits.
            if len(failures) > 1:
                raise failures[min(failures, key=_is_named_metadata)] from None
            continue
        intake.check_held(cells := cells + tally.counts.nnz + (tally.timeline.step.size if tally.timeline else 0))
        parts.append(labels.part(file, tally, own, intake))
    return parts, failures


def _is_named_metadata(file: File) -> bool:
    return bool(re.search(r"meta|env|mapping|design|sample.?(?:sheet|info|data)", file.name, re.IGNORECASE))


def _own(intake: Intake, file: File) -> Intake:
    account = Account(filename=file.name, format="", description="")
    return replace(intake, account=account, files=ExitStack(), obeyed=set(), met={}, is_one_of_several=True)


@dataclass(frozen=True)
class _Pattern:
    """How one file of labels and counts was read. Others with the same header are read so too, with no guessing."""

    first: Intake
    header: list[str]

    @classmethod
    def of(cls, intake: Intake) -> "_Pattern | None":
        if intake.followed is None or intake.options.skip_rows:
            return None
        table, reading = intake.followed
        is_plain = intake.account.format in _PLAIN and table.grid.separator != " " and not reading.only
        has_one_sample = len(reading.counts) == 1 and reading.sample is None and not reading.samples_in_rows
        if is_plain and has_one_sample and reading.labels and reading.order is None and not table.titles:
            return cls(intake, table.grid.head[0].cells) if reading.first_line == 1 + table.has_header else None
        return None

    def read(self, file: File, intake: Intake) -> Tally | None:
        """None if the file is of another kind."""
        table, reading = self.first.followed
        with suppress(InputError):
            if not isinstance(text := decode(file, intake).content, Text):
                return None
            text = _header_apart(text)
            start = next(text.blocks(), "")
            cells = [cell.strip().strip('"') for cell in start.split(table.grid.separator)]
            # A count's column may be named for its sample. With no header, a first row must hold a count.
            same = [at for at in range(len(cells)) if table.has_header and at not in reading.counts]
            if len(cells) != len(self.header) or any(cells[at] != self.header[at] for at in same):
                return None
            if cells[reading.counts[0]].isdigit() == table.has_header:
                return None
            tally = select.load_kept(replace(table, grid=delimited(text, table.grid.separator)), reading, intake)
            # Looking for totals takes longer than reading. One that the first file lacked is half of its file.
            had_totals = any("keep_totals" in offer.options for offer in self.first.account.readings)
            return tidied(tally, intake) if had_totals or 3 * tally.counts.max() >= tally.counts.sum() else tally
        return None


def _header_apart(text: Text) -> Text:
    """A block that holds a header is cut into cells one by one. Any other is left to NumPy."""

    def blocks() -> Iterator[str]:
        later = text.blocks()
        header, end, rest = next(later, "").partition("\n")
        yield from filter(None, (header + end, rest))
        yield from later

    return Text(blocks)


def _describing(parts: list[_Part], failures: dict[File, InputError], labels: _Labels, intake: Intake) -> File | None:
    """The file with a row for each sample, among those that fail as counts or share no label with the next."""
    odd = list(failures)
    for part, other in zip(parts, parts[1:] + parts[:1], strict=True) if not failures and len(parts) > 1 else ():
        if part.codes is not None and (other.codes is None or not np.isin(other.codes, part.codes[:5]).any()):
            odd.append(part.file)
    found, sure = [], []
    for file in sorted(odd, key=_is_named_metadata, reverse=True)[:MAX_ODD_FILES]:
        rest = [part for part in parts if part.file is not file]
        if rest and (sheet := metadata.description(file, _sample_names(rest), _labels_of(rest[0], labels), intake)):
            found.append(file.name)
            sure += [file] * (_is_named_metadata(file) or not sheet.could_be_counts())
    offers = [Offer(label=f"{quote(name)} is metadata", options={"metadata_sheet": name}) for name in found]
    for error in failures.values():
        error.readings[:0] = offers
    if len(sure) == 1 or failures or not found:
        return next(iter(sure), None)
    raise Question(
        f"{listing(found)} may hold counts, or describe the samples of another file. Set `metadata_sheet`.",
        [*offers, Offer(label="Every file holds counts", options={"metadata_sheet": metadata.NO_SHEET})],
    )


def _labels_of(part: _Part, labels: _Labels) -> list[str]:
    return [] if part.codes is None else list(map(labels.labels().__getitem__, part.codes.tolist()))


def _report(parts: list[_Part], intake: Intake) -> None:
    """The account describes the first file, and says what was left out of any."""
    account, first = intake.account, parts[0].intake.account
    intake.recognise(first.format, first.items_name, first.categories_name)
    intake.describe(
        f"{counted(len(parts), 'files')}. In the first: {first.description}" if parts[1:] else first.description
    )
    account.preview = first.preview
    account.readings += [offer for offer in first.readings if "sheet" not in offer.options]
    left_out: dict[str, list[str]] = {}
    for part in parts:
        name, own = PurePath(part.file.name).name, part.intake
        if unlike := own.met.keys() ^ parts[0].intake.met.keys():
            raise InputError(f"Only some files have the column of {quote(min(unlike))}. Change `where`.")
        intake.absorb(own)
        for what in own.account.left_out:
            left_out.setdefault(what, []).append(name)
        account.notes += [note for note in own.account.notes if note.code not in {each.code for each in account.notes}]
    account.left_out += [f"{what}, in {listing(names, 3)}" for what, names in left_out.items()][:20]
    kinds = {part.file.name: "counts" if part.tally.weights is None else "a frequency table" for part in parts}
    usual = kinds[parts[0].file.name]
    if others := {PurePath(name).name: kind for name, kind in kinds.items() if kind != usual}:
        intake.note(
            "files_differ",
            f"The first file was read as {usual}, but {listing(others)} as {next(iter(others.values()))}. If they "
            "are of one kind, set `layout`.",
        )


def _combined(parts: list[_Part], labels: _Labels, intake: Intake) -> Tally:
    """Where a file has no labels, each file's categories get columns of their own."""
    tallies = [part.tally for part in parts]
    samples = _sample_names(parts) if len(parts) > 1 else tallies[0].samples
    columns = [part.codes for part in parts if part.codes is not None]
    ends = np.cumsum([each.size for each in tallies])
    if not (labelled := len(columns) == len(parts)):
        columns = np.split(np.arange(ends[-1], dtype=np.int32), ends[:-1])
    counts = _stacked(tallies, columns, (len(samples), len(labels) if labelled else ends[-1]))
    units = [number for each in tallies for number in each.units or []]
    whole = replace(
        tallies[0],
        counts=counts,
        samples=samples,
        labels=labels.labels() if labelled else None,
        weights=_weights(tallies),
        poolable=labelled or (len(parts) == 1 and tallies[0].poolable),
        units=units if len(units) == len(samples) else None,
        wasted=_wasted(tallies),
        taxonomy=_taxonomy(tallies, labels) if labelled else None,
        metadata=_metadata(tallies),
        timeline=_timeline(tallies, columns, counts.shape, intake) if labelled else None,
        fraction=next(filter(None, (each.fraction for each in tallies)), None),
    )
    # A file that proved to be metadata may have left labels of its own.
    return whole.without_categories(np.bincount(np.concatenate(columns), minlength=whole.size) == 0)


def _stacked(tallies: list[Tally], columns: list[NDArray[np.int32]], shape: tuple[int, int]) -> csr_array:
    cells = (
        np.concatenate([each.counts.data for each in tallies]),
        np.concatenate([own[each.counts.indices] for each, own in zip(tallies, columns, strict=True)]),
        np.concatenate([[0], *(np.diff(each.counts.indptr) for each in tallies)]).cumsum(),
    )
    counts = csr_array(cells, shape)
    counts.sum_duplicates()
    return counts


def _taxonomy(tallies: list[Tally], labels: _Labels) -> Taxonomy:
    ranks = max((each.taxonomy.level_names for each in tallies if each.taxonomy), key=len, default=())
    paths = [labels.paths.get(code, "") for code in range(len(labels))] if labels.paths else []
    return Taxonomy(paths, "", ranks)


def stem_of(filename: str) -> str:
    return PurePath(re.sub(r"\.(?:gz|bz2|xz)$", "", filename)).stem


def _sample_names(parts: list[_Part]) -> list[str]:
    """A file of one sample gives it its name, unless each states one. Folders and files only tell names apart."""
    stated = [part.intake.sample_name for part in parts]
    if all(stated) and len(set(stated)) == len(parts):
        return stated
    stems = [stem_of(part.file.name) for part in parts]
    files, samples = Counter(stems), Counter(name for part in parts for name in part.tally.samples)
    names = []
    for stem, part in zip(stems, parts, strict=True):
        file = stem if files[stem] == 1 or not stem else str(PurePath(part.file.name).parent / stem)
        own = [name if samples[name] == 1 else f"{file}: {name}" for name in part.tally.samples]
        names += own if len(own) > 1 else [file]
    return names


def _wasted(tallies: list[Tally]) -> list[int]:
    return [number for each in tallies for number in each.wasted or [0] * len(each.samples)]


def _weights(tallies: list[Tally]) -> np.ndarray | None:
    if all(each.weights is None for each in tallies):
        return None
    return np.concatenate([np.ones(each.size, np.int64) if each.weights is None else each.weights for each in tallies])


def _metadata(tallies: list[Tally]) -> dict[str, list[str | None]]:
    columns = dict.fromkeys(name for each in tallies for name in each.metadata)
    return {
        name: [value for each in tallies for value in each.metadata.get(name, [None] * len(each.samples))]
        for name in columns
    }


def _timeline(
    tallies: list[Tally], columns: list[NDArray[np.int32]], shape: tuple[int, int], intake: Intake
) -> Timeline | None:
    """By date if every file is dated, and otherwise one file after another."""
    timelines = [each.timeline for each in tallies if each.timeline]
    if len(timelines) < len(tallies):
        return None
    entries = Entries(intake, all(timeline.dates is not None for timeline in timelines))
    row = step = 0
    for each, own, timeline in zip(tallies, columns, timelines, strict=True):
        dates = timeline.dates if entries.is_dated else None
        moments = step + timeline.step if dates is None else dates[timeline.step].astype(float)
        samples = row if timeline.sample is None else row + timeline.sample
        entries.add(moments, samples, own[timeline.category], timeline.count)
        row, step = row + len(each.samples), step + int(timeline.step[-1]) + 1
    return entries.finish(shape, in_order=True)[1]
