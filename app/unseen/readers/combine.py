"""Several files as one table, in which labels say which categories are the same."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import PurePath

import numpy as np
from scipy.sparse import block_diag, csr_array

from unseen.data import Taxonomy
from unseen.readers.intake import Intake
from unseen.readers.tally import Codes, Entries, Tally
from unseen.stats.timeline import Timeline


def combined(paths: list[PurePath], tallies: list[Tally], intake: Intake) -> Tally:
    """Each file's categories get columns of their own, and those with one label are then added together."""
    labelled = all(each.labels for each in tallies)
    labels = [label for each in tallies for label in each.labels or []]
    units = [number for each in tallies for number in each.units or []]
    samples = _sample_names(paths, tallies)
    whole = replace(
        tallies[0],
        counts=csr_array(block_diag([each.counts for each in tallies])),
        samples=samples,
        labels=labels if labelled else None,
        weights=_weights(tallies),
        poolable=labelled,
        units=units if len(units) == len(samples) else None,
        taxonomy=_taxonomy(tallies) if labelled else None,
        metadata=_metadata(tallies),
        timeline=_timeline(tallies, intake) if labelled else None,
        fraction=next(filter(None, (each.fraction for each in tallies)), None),
    )
    return whole.regrouped(Codes().of(labels).astype(np.int64)) if labelled else whole


def _sample_names(paths: list[PurePath], tallies: list[Tally]) -> list[str]:
    """A file of one sample gives it its name. Folders and files are added only to tell names apart."""
    stems = [PurePath(re.sub(r"\.(?:gz|bz2|xz)$", "", path.name)).stem for path in paths]
    files, samples = Counter(stems), Counter(name for each in tallies for name in each.samples)
    names = []
    for stem, path, each in zip(stems, paths, tallies, strict=True):
        file = stem if files[stem] == 1 or not stem else str(path.parent / stem)
        own = [name if samples[name] == 1 else f"{file}: {name}" for name in each.samples]
        names += own if len(own) > 1 else [file]
    return names


def _weights(tallies: list[Tally]) -> np.ndarray | None:
    if all(each.weights is None for each in tallies):
        return None
    return np.concatenate([np.ones(each.size, np.int64) if each.weights is None else each.weights for each in tallies])


def _taxonomy(tallies: list[Tally]) -> Taxonomy:
    own = [each.taxonomy or Taxonomy([], "") for each in tallies]
    paths = [path for each, known in zip(tallies, own, strict=True) for path in known.paths or [""] * each.size]
    return Taxonomy(paths if any(paths) else [], "", max((each.level_names for each in own), key=len))


def _metadata(tallies: list[Tally]) -> dict[str, list[str | None]]:
    columns = dict.fromkeys(name for each in tallies for name in each.metadata)
    return {
        name: [value for each in tallies for value in each.metadata.get(name, [None] * len(each.samples))]
        for name in columns
    }


def _timeline(tallies: list[Tally], intake: Intake) -> Timeline | None:
    """By date if every file is dated, and otherwise one file after another."""
    timelines = [each.timeline for each in tallies if each.timeline]
    if len(timelines) < len(tallies):
        return None
    entries = Entries(intake, all(timeline.dates is not None for timeline in timelines))
    row = column = step = 0
    for each, timeline in zip(tallies, timelines, strict=True):
        dates = timeline.dates if entries.is_dated else None
        moments = step + timeline.step if dates is None else dates[timeline.step].astype(float)
        samples = row if timeline.sample is None else row + timeline.sample
        entries.add(moments, samples, (column + timeline.category).astype(np.int32), timeline.count)
        row, column, step = row + len(each.samples), column + each.size, step + int(timeline.step[-1]) + 1
    return entries.finish((row, column), in_order=True)[1]
