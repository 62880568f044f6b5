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
from unseen.errors import InputError, LimitError, Offer, Question, answers
from unseen.readers import metadata, select
from unseen.readers.account import LABEL_BYTES, Account, Intake, listing, quote
from unseen.readers.decode import File, decode
from unseen.readers.finish import tidied
from unseen.readers.grid import Grid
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


def several(
    files: list[File], read: Reader, intake: Intake, from_archive: bool = False
) -> tuple[Tally, dict[str, Grid | File]]:
    """Each file is read with the same options. One that describes the others' samples is given back beside them."""
    intake.check_samples(len(files), as_units=True)
    wanted, group = intake.options.metadata_sheet, _Group(read, intake)
    beside: dict[str, Grid | File] = {file.name: file for file in files if file.name == wanted}
    for file in files:
        if file.name != wanted:
            group.add(file)
    if not wanted and (sheet := group.describing()):
        beside[sheet.name] = sheet
    if error := next((error for file, error in group.failures.items() if file.name not in beside), None):
        raise error
    parts = [part for part in group.parts if part.file.name not in beside]
    if not parts:
        raise InputError(f"No row of any file meets {listing(intake.options.where)}. Change `where`.")
    if from_archive and len({part.codes is None for part in parts}) > 1:
        names = listing(part.file.name for part in parts)
        raise InputError(f"The files of the archive are not of one kind: {names}. Choose one as the `sheet`.")
    _report(parts, intake)
    return group.combined(parts), beside


class _Group:
    """The files that have been read so far, and their labels."""

    def __init__(self, read: Reader, intake: Intake) -> None:
        self.read, self.intake = read, intake
        self.parts: list[_Part] = []
        self.failures: dict[File, InputError] = {}
        self.labels, self.paths, self.cells = Codes(), dict[int, str](), 0
        self.last: tuple[list[str], NDArray[np.int32]] = [], np.zeros(0, np.int32)
        # Of a file whose reading the next may follow.
        self.model: Intake | None = None

    def add(self, file: File) -> None:
        intake, own = self.intake, _own(self.intake, file)
        try:
            with own.files:
                if not (tally := self.model and _read_like(self.model, file, own)):
                    tally = self.read(file, own := replace(_own(intake, file), files=own.files))[0]
                    self.model = own if tally.labels and _can_be_followed(own) else None
        except select.NothingKept:
            intake.absorb(own)
            intake.leave_out(f"the file {quote(file.name)}, where no row meets the conditions")
        except InputError as error:
            error.reword(f"In {quote(PurePath(file.name).name)}: {error.detail}")
            error.preview = error.preview or own.account.preview
            error.readings += own.account.readings
            self.failures[file] = error
            if isinstance(error, LimitError):
                raise
            # One file may be metadata, so its fault waits.
            if len(self.failures) > 1:
                raise self.failures[min(self.failures, key=_is_named_metadata)] from None
        else:
            self.cells += tally.counts.nnz + (tally.timeline.step.size if tally.timeline else 0)
            intake.check_held(self.cells)
            self.parts.append(self._part(file, tally, own))

    def _part(self, file: File, tally: Tally, own: Intake) -> _Part:
        if not tally.labels:
            return _Part(file, tally, own, None)
        # A program often lists the same labels for every sample, and comparing them is quicker than looking them up.
        known, codes = len(self.labels), self.last[1] if tally.labels == self.last[0] else self.labels.of(tally.labels)
        self.last = tally.labels, codes
        new = np.flatnonzero(codes >= known).tolist()
        self.intake.hold_labels([tally.labels[at] for at in new], 2 * LABEL_BYTES)
        taxonomy = tally.taxonomy
        if taxonomy and taxonomy.paths:
            self.paths |= {int(codes[at]): taxonomy.paths[at] for at in new}
        return _Part(file, replace(tally, labels=None, taxonomy=taxonomy and replace(taxonomy, paths=[])), own, codes)

    def describing(self) -> File | None:
        """The file with a row for each sample, among those that fail as counts or share no label with the next."""
        found, sure = [], []
        for file in sorted(self.failures or _strangers(self.parts), key=_is_named_metadata, reverse=True)[
            :MAX_ODD_FILES
        ]:
            if not (rest := [part for part in self.parts if part.file is not file]):
                continue
            known, codes = self.labels.labels(), rest[0].codes
            labels = [] if codes is None else [known[code] for code in codes.tolist()]
            if sheet := metadata.description(file, _sample_names(rest), labels, self.intake):
                found.append(file.name)
                sure += [file] * (_is_named_metadata(file) or not sheet.could_be_counts())
        offers = [Offer(label=f"{quote(name)} is metadata", options={"metadata_sheet": name}) for name in found]
        for error in self.failures.values():
            error.readings[:0] = offers
        if len(sure) == 1 or self.failures or not found:
            return next(iter(sure), None)
        raise Question(
            f"{listing(found)} may hold counts, or describe the samples of another file. Set `metadata_sheet`.",
            offers + answers("metadata_sheet", {metadata.NO_SHEET: "Every file holds counts"}),
        )

    def combined(self, parts: list[_Part]) -> Tally:
        """Where a file has no labels, each file's categories get columns of their own."""
        tallies = [part.tally for part in parts]
        samples = _sample_names(parts) if len(parts) > 1 else tallies[0].samples
        columns = [part.codes for part in parts if part.codes is not None]
        if len(columns) < len(parts):
            ends = np.cumsum([each.size for each in tallies])
            whole = _stacked(tallies, samples, np.split(np.arange(ends[-1], dtype=np.int32), ends[:-1]), ends[-1])
            return replace(whole, poolable=len(parts) == 1 and whole.poolable, taxonomy=None, timeline=None)
        whole = _stacked(tallies, samples, columns, len(self.labels))
        ranks = max((each.taxonomy.level_names for each in tallies if each.taxonomy), key=len, default=())
        paths = [self.paths.get(code, "") for code in range(whole.size)] if self.paths else []
        timeline = _timeline(tallies, columns, whole.counts.shape, self.intake)
        whole = replace(
            whole, labels=self.labels.labels(), poolable=True, taxonomy=Taxonomy(paths, "", ranks), timeline=timeline
        )
        # A file that proved to be metadata may have left labels of its own.
        return whole.without_categories(np.bincount(np.concatenate(columns), minlength=whole.size) == 0)


def _strangers(parts: list[_Part]) -> Iterator[File]:
    for part, other in zip(parts, parts[1:] + parts[:1], strict=True):
        if part.codes is not None and (other.codes is None or not np.isin(other.codes, part.codes[:5]).any()):
            yield part.file


def _is_named_metadata(file: File) -> bool:
    return bool(re.search(r"meta|env|mapping|design|sample.?(?:sheet|info|data)", file.name, re.IGNORECASE))


def _own(intake: Intake, file: File) -> Intake:
    account = Account(filename=file.name, format="", description="")
    return replace(intake, account=account, files=ExitStack(), obeyed=set(), met={}, is_one_of_several=True)


def _can_be_followed(intake: Intake) -> bool:
    """Whether it was a plain file of labels and counts."""
    if intake.followed is None or intake.options.skip_rows or intake.account.format not in _PLAIN:
        return False
    table, reading = intake.followed
    is_plain = table.grid.separator != " " and not table.titles and table.first_line == 1 + table.has_header
    has_one_sample = len(reading.counts) == 1 and reading.sample is None and not reading.samples_in_rows
    return bool(is_plain and has_one_sample and reading.labels and reading.order is None)


def _read_like(model: Intake, file: File, intake: Intake) -> Tally | None:
    """A file with the same header as another is read as that was, with no guessing. None if it is of another kind."""
    table, reading = model.followed
    with suppress(InputError):
        if not isinstance(text := decode(file, intake).content, Text):
            return None
        first, header = next(text.blocks(), "").partition("\n")[0], table.grid.head[0].cells
        cells = [cell.strip().strip('"') for cell in first.split(table.grid.separator)]
        # A count's column may be named for its sample. With no header, a first row must hold a count.
        same = [at for at in range(len(cells)) if table.has_header and at not in reading.counts]
        if len(cells) != len(header) or any(cells[at] != header[at] for at in same):
            return None
        if cells[reading.counts[0]].isdigit() == table.has_header:
            return None
        tally = select.load_kept(replace(table, grid=delimited(text, table.grid.separator)), reading, intake)
        # Looking for totals takes longer than reading. One that the first file lacked is half of its file.
        had_totals = any("keep_totals" in offer.options for offer in model.account.readings)
        return tidied(tally, intake) if had_totals or 3 * tally.counts.max() >= tally.counts.sum() else tally
    return None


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


def _stacked(tallies: list[Tally], samples: list[str], columns: list[NDArray[np.int32]], width: int) -> Tally:
    """Their samples one below another. `columns` say where the categories of each go."""
    cells = (
        np.concatenate([each.counts.data for each in tallies]),
        np.concatenate([own[each.counts.indices] for each, own in zip(tallies, columns, strict=True)]),
        np.concatenate([[0], *(np.diff(each.counts.indptr) for each in tallies)]).cumsum(),
    )
    counts = csr_array(cells, (len(samples), width))
    counts.sum_duplicates()
    units = [number for each in tallies for number in each.units or []]
    weights = (np.ones(each.size, np.int64) if each.weights is None else each.weights for each in tallies)
    return replace(
        tallies[0],
        counts=counts,
        samples=samples,
        weights=None if all(each.weights is None for each in tallies) else np.concatenate(list(weights)),
        units=units if len(units) == len(samples) else None,
        wasted=[number for each in tallies for number in each.wasted or [0] * len(each.samples)],
        metadata=_metadata(tallies),
        fraction=next(filter(None, (each.fraction for each in tallies)), None),
    )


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


def _metadata(tallies: list[Tally]) -> dict[str, list[str | None]]:
    return {
        name: [value for each in tallies for value in each.metadata.get(name, [None] * len(each.samples))]
        for name in dict.fromkeys(name for each in tallies for name in each.metadata)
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
