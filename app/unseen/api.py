"""The public functions. Their keywords are the fields of `Options`, spelled out so that an editor completes them."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from unseen.analysis.options import Dissimilarity, Effort, Options, check_limits, known_keywords, parse_options
from unseen.analysis.pipeline import OnProgress, analyse_table
from unseen.analysis.shape.result import TreePrediction
from unseen.data import CountTable
from unseen.declared import Extra, PartName
from unseen.errors import InputError
from unseen.garbage import collecting_seldom
from unseen.limits import Limits
from unseen.readers import read as reader
from unseen.readers.account import Account
from unseen.readers.inputs import Inputs
from unseen.readers.options import Clonotype, DataKind, Layout, Orientation, ReadOptions, Separator
from unseen.report import tree
from unseen.report.analysis import Analysis
from unseen.report.notes import worded
from unseen.report.text import printable
from unseen.rounding import counted

__all__ = ["Analysis", "Dataset", "InputError", "analyze", "predict_tree", "read"]

# Text is read as people type it: "200 million", "5k", "95%".
Size = int | str
Number = float | str
# Of a column or a sample. A column may also be given by its number, from 1.
Name = str | int
SIDE_INPUTS = ("metadata", "taxonomy")


class Reading(TypedDict, total=False):
    """The keywords that `read` and `analyze` share."""

    metadata: object
    taxonomy: object
    layout: Layout | None
    kind: DataKind | None
    sheet: str | None
    separator: Separator | None
    decimal_mark: Literal["point", "comma"] | None
    header: bool | None
    skip_rows: Sequence[Name] | Name | None
    orientation: Orientation | None
    label_columns: Sequence[Name] | Name | None
    count_columns: Sequence[Name] | Name | None
    roles: Sequence[str] | None
    sample_column: Name | None
    order_column: Name | None
    date_order: Literal["day_first", "month_first"] | None
    cutoff: str | None
    rank: str | None
    clonotype: Clonotype | None
    keep_totals: bool | None
    keep_unclassified: bool
    merge_labels: bool | None
    total: Size | None
    totals: Sequence[Size] | Size | None
    divide_by: Size | None
    incidence: bool | None
    units: Size | None
    metadata_key: Name | None
    metadata_sheet: str | None
    merge_spellings: bool | None
    where: Sequence[str] | str | None
    pool_by: Sequence[Name] | Name | None


@dataclass(frozen=True, eq=False)
class Dataset:
    """Counts as they were read. `unseen.analyze` takes one, as often as you like, and does not read again."""

    # Its `counts` are a sparse array of `samples` by `labels`.
    table: CountTable
    # The format, what was left out, and other ways to read the same input.
    account: Account
    options: ReadOptions

    def __repr__(self) -> str:
        account, samples = self.account, counted(len(self.table.samples), "samples")
        lines = [f"<unseen.Dataset: {samples}>", f"Read as {account.format}. {account.description}"]
        lines += [*(f"Left out: {entry}" for entry in account.left_out), *(note.message for note in account.notes)]
        return "\n".join(map(printable, lines))


@known_keywords
@collecting_seldom()
def read(
    counts: object,
    **reading: Unpack[Reading],
) -> Dataset:
    """Read counts without analysing them. Whatever is left unset is worked out from the input.

    Args:
        counts: A path; a list of paths, one a sample; a pandas or Polars frame or series; a list or array of counts;
            a mapping of labels to counts; or a mapping of sample names to either of the last two.
        metadata: A row for each sample: a path, a frame, or a mapping of sample to column to value.
        taxonomy: A lineage for each category: a path or a frame.

    Raises:
        InputError: The input or an option cannot be used. The message names the cause. It is a `ValueError`.
    """
    return _read(counts, reading, _options(reading))


@known_keywords
@collecting_seldom()
def analyze(
    counts: object,
    *,
    progress: OnProgress | None = None,
    additional: Sequence[Size] | Size | None = None,
    additional_samples: Sequence[Size] | Size | None = None,
    additional_days: Sequence[Number] | Number | None = None,
    further: Size | None = None,
    target_coverage: Number | None = None,
    target_new: Size | None = None,
    population: Size | None = None,
    cost_per_item: Number | None = None,
    value_per_discovery: Number | None = None,
    at_least: Sequence[Size] | Size | None = None,
    effort: Effort | None = None,
    budget: Size | None = None,
    parts: Sequence[PartName] | PartName | None = None,
    extras: Sequence[Extra] | Extra | None = None,
    level: Number = 0.95,
    seed: int = 0,
    min_count: Size | None = None,
    items_name: str | None = None,
    categories_name: str | None = None,
    samples_name: str | None = None,
    shape_for: Sequence[Name] | Name | None = None,
    compare_to: Name | None = None,
    group_by: Sequence[Name] | Name | None = None,
    along: Name | None = None,
    adjust_for: Sequence[Name] | Name | None = None,
    within: Name | None = None,
    depth: Size | None = None,
    at_coverage: Number | None = None,
    rarefy: bool = True,
    dissimilarity: Dissimilarity | None = None,
    realizations: Size = 100,
    tolerance: Number = 0.01,
    split_beta: Number = 2.0,
    split_ways: int = 3,
    split_bias: Number = 0.5,
    rare_threshold: Size = 3,
    discovery_threshold: Number | None = None,
    **reading: Unpack[Reading],
) -> Analysis:
    """What these counts have not shown yet, and what more effort would find.

    Args:
        counts: A path; a list of paths, one a sample; a pandas or Polars frame or series; a list or array of counts;
            a mapping of labels to counts; a mapping of sample names to either of the last two; or a `Dataset`.
        metadata: A row for each sample: a path, a frame, or a mapping of sample to column to value.
        taxonomy: A lineage for each category: a path or a frame.
        progress: Called after each step, with the number of steps done and the number in all.

    Raises:
        InputError: The input or an option cannot be used. The message names the cause. It is a `ValueError`.
    """
    given = {**locals(), **reading}
    options = _options(given)
    check_limits(options, Limits())
    if isinstance(counts, Dataset):
        late = [name for name in SIDE_INPUTS if given.get(name) is not None]
        if late := late + list(filter(options.changes, ReadOptions.model_fields)):
            raise InputError(f"These counts have been read already. Give `{late[0]}` to unseen.read instead.")
        dataset, options = counts, options.model_copy(update=dict(counts.options))
    else:
        dataset = _read(counts, given, options)
    result = analyse_table(dataset.table, dataset.account.model_copy(deep=True), options, progress)
    return Analysis.model_construct(**dict(worded(result)))


@known_keywords
def predict_tree(
    n: int,
    k: int,
    *,
    realizations: Size = 100,
    tolerance: Number = 0.01,
    level: Number = 0.95,
    seed: int = 0,
    extras: Sequence[Literal["robustness"]] | None = None,
    items_name: str | None = None,
    categories_name: str | None = None,
) -> TreePrediction:
    """What the random tree expects of n items in k categories, with no other data."""
    options = _options(locals())
    check_limits(options, Limits())
    return tree.predict_tree(n, k, options)


def _options(given: Mapping[str, Any]) -> Options:
    # NumPy's and pandas' numbers and arrays become Python's own.
    plain = {name: given[name] for name in Options.model_fields if name in given}
    return parse_options({name: value.tolist() if hasattr(value, "tolist") else value for name, value in plain.items()})


def _read(counts: object, given: Mapping[str, Any], options: Options) -> Dataset:
    inputs = Inputs(*map(_with_paths, (counts, *map(given.get, SIDE_INPUTS))))
    reading = ReadOptions.model_construct(**{name: getattr(options, name) for name in ReadOptions.model_fields})
    try:
        return Dataset(*reader.read(inputs, reading, Limits()), reading)
    except InputError as error:
        for offer in error.readings:
            keywords = ", ".join(f"{name}={value!r}" for name, value in offer.options.items() if value is not None)
            error.add_note(printable(f"  {offer.label}: {keywords}"))
        raise


def _with_paths(value: object) -> object:
    """Text is a path. A list of text may as well be labels, so its first must name a file."""
    if isinstance(value, list | tuple) and value and all(isinstance(each, str | os.PathLike) for each in value):
        with suppress(OSError):
            return list(map(Path, value)) if isinstance(value[0], os.PathLike) or Path(value[0]).is_file() else value
    return Path(value) if isinstance(value, str) else value
