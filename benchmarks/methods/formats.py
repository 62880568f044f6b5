"""Checks the readers against data/formats/expected.tsv, and the n, k and singletons of data/MANIFEST.tsv.

python -m benchmarks.methods.formats DATA_FOLDER
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from unseen.data import Sample
from unseen.errors import InputError
from unseen.limits import Limits
from unseen.readers.account import Account
from unseen.readers.inputs import Inputs, Source
from unseen.readers.options import ReadOptions
from unseen.readers.read import read

Figures = tuple[int, int, int]


class Dataset(NamedTuple):
    samples: list[Sample]
    pooled: Sample | None
    account: Account


def load(path: Path, **options: object) -> Dataset:
    table, account = read(Inputs(Source(path, path.name)), ReadOptions.model_validate(options), Limits())
    return Dataset(table.each_sample(), table.pooled(), account)


def figures(sample: Sample) -> Figures:
    return sample.table.n, sample.table.k, sample.table.seen(1)


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def by_name(dataset: Dataset) -> dict[str, Figures]:
    return {sample.name: figures(sample) for sample in [*dataset.samples, dataset.pooled] if sample}


def faults_in_format(path: Path, rows: list[dict[str, str]]) -> Iterator[str]:
    """A row that names a sample must match it. One that names a reading must match the default if it comes first,
    and otherwise a reading that is on offer."""
    try:
        dataset = load(path)
    except InputError as error:
        if rows[0]["expect"] != "refuse":
            yield f"refused: {error}"
        return
    if rows[0]["expect"] == "refuse":
        yield "accepted, but should be refused"
        return
    usual, others = by_name(dataset), []
    for position, row in enumerate(rows):
        expected = (int(row["n"]), int(row["k"]), int(row["f1"]))
        cutoff, _, name = row["sample"].rpartition(":")
        if name in usual and not (cutoff and position):
            found = [usual[name]]
        elif cutoff:
            found = [by_name(load(path, cutoff=cutoff)).get(name)]
        elif position:
            others = others or [figures(load(path, **other.options).samples[0]) for other in dataset.account.readings]
            found = others
        else:
            found = list(usual.values())
        if expected not in found:
            yield f"{row['sample']}: expected {expected}, found {found[:5]}"


def faults(folder: Path) -> dict[str, list[str]]:
    """For each file checked, what is wrong with its reading."""
    expected = defaultdict(list)
    for row in rows_of(folder / "formats" / "expected.tsv"):
        expected[f"formats/{row['file']}"].append(row)
    found = {name: list(faults_in_format(folder / name, rows)) for name, rows in expected.items()}
    for row in rows_of(folder / "MANIFEST.tsv"):
        if row["file"] not in found:
            stated = row | {"expect": "accept", "sample": "whole file", "f1": row["singletons"]}
            found[row["file"]] = list(faults_in_format(folder / row["file"], [stated]))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    found = faults(parser.parse_args().folder / "data")
    for name, messages in found.items():
        for message in messages[:3]:
            print(f"{name}: {message}")
    print(f"{sum(not messages for messages in found.values())} of {len(found)} files are read as expected")
    raise SystemExit(any(found.values()))


if __name__ == "__main__":
    main()
