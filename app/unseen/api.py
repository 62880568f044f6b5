"""The public functions. Their keywords are the fields of `Options`, spelled out so that an editor completes them."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from unseen import prediction
from unseen.analysis.options import Dissimilarity, Effort, Options, check_limits, known_keywords, parse_options
from unseen.analysis.pipeline import OnProgress, analyse_table
from unseen.analysis.rounding import counted
from unseen.analysis.shape.result import TreePrediction
from unseen.data import CountTable
from unseen.declared import Extra, PartName
from unseen.errors import InputError
from unseen.garbage import collecting_seldom
from unseen.limits import Limits
from unseen.readers import read as reader
from unseen.readers.account import Account
from unseen.readers.inputs import Inputs, Source
from unseen.readers.options import Clonotype, DataKind, Layout, Orientation, ReadOptions, Separator
from unseen.report.analysis import Analysis
from unseen.report.notes import worded
from unseen.report.text import printable

__all__ = ["Analysis", "Dataset", "InputError", "analyze", "predict_tree", "read"]

# Text is read as people type it: "200 million", "5k", "95%".
Size = int | str
Number = float | str
# Of a column or a sample. A column may also be given by its number, from 1.
Name = str | int
SIDE_INPUTS = ("metadata", "taxonomy")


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
    *,
    metadata: object = None,
    taxonomy: object = None,
    layout: Layout | None = None,
    kind: DataKind | None = None,
    sheet: str | None = None,
    separator: Separator | None = None,
    decimal_mark: Literal["point", "comma"] | None = None,
    header: bool | None = None,
    skip_rows: Sequence[Name] | Name | None = None,
    orientation: Orientation | None = None,
    label_columns: Sequence[Name] | Name | None = None,
    count_columns: Sequence[Name] | Name | None = None,
    roles: Sequence[str] | None = None,
    sample_column: Name | None = None,
    order_column: Name | None = None,
    date_order: Literal["day_first", "month_first"] | None = None,
    cutoff: str | None = None,
    rank: str | None = None,
    clonotype: Clonotype | None = None,
    keep_totals: bool | None = None,
    keep_unclassified: bool = False,
    merge_labels: bool | None = None,
    total: Size | None = None,
    totals: Sequence[Size] | Size | None = None,
    divide_by: Size | None = None,
    incidence: bool | None = None,
    units: Size | None = None,
    metadata_key: Name | None = None,
    metadata_sheet: str | None = None,
    merge_spellings: bool | None = None,
    where: Sequence[str] | str | None = None,
    pool_by: Sequence[Name] | Name | None = None,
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
    given = dict(locals())
    return _read(given.pop("counts"), given, _options(given))


@known_keywords
@collecting_seldom()
def analyze(
    counts: object,
    *,
    metadata: object = None,
    taxonomy: object = None,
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
    layout: Layout | None = None,
    kind: DataKind | None = None,
    sheet: str | None = None,
    separator: Separator | None = None,
    decimal_mark: Literal["point", "comma"] | None = None,
    header: bool | None = None,
    skip_rows: Sequence[Name] | Name | None = None,
    orientation: Orientation | None = None,
    label_columns: Sequence[Name] | Name | None = None,
    count_columns: Sequence[Name] | Name | None = None,
    roles: Sequence[str] | None = None,
    sample_column: Name | None = None,
    order_column: Name | None = None,
    date_order: Literal["day_first", "month_first"] | None = None,
    cutoff: str | None = None,
    rank: str | None = None,
    clonotype: Clonotype | None = None,
    keep_totals: bool | None = None,
    keep_unclassified: bool = False,
    merge_labels: bool | None = None,
    total: Size | None = None,
    totals: Sequence[Size] | Size | None = None,
    divide_by: Size | None = None,
    incidence: bool | None = None,
    units: Size | None = None,
    metadata_key: Name | None = None,
    metadata_sheet: str | None = None,
    merge_spellings: bool | None = None,
    where: Sequence[str] | str | None = None,
    pool_by: Sequence[Name] | Name | None = None,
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
    given = dict(locals())
    options = _options(given)
    check_limits(options, Limits())
    if isinstance(counts, Dataset):
        late = [name for name in SIDE_INPUTS if given[name] is not None]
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
    return prediction.predict_tree(n, k, options)


def _options(given: Mapping[str, Any]) -> Options:
    # NumPy's and pandas' numbers and arrays become Python's own.
    plain = {name: given[name] for name in Options.model_fields if name in given}
    return parse_options({name: value.tolist() if hasattr(value, "tolist") else value for name, value in plain.items()})


def _read(counts: object, given: Mapping[str, Any], options: Options) -> Dataset:
    if isinstance(counts, list | tuple) and _are_paths(counts):
        counts = _sources([Path(path) for path in counts])
    inputs = Inputs(*(_source(value) for value in (counts, *(given[name] for name in SIDE_INPUTS))))
    reading = ReadOptions.model_construct(**{name: getattr(options, name) for name in ReadOptions.model_fields})
    return Dataset(*reader.read(inputs, reading, Limits()), reading)


def _are_paths(values: Sequence[Any]) -> bool:
    """Text may as well be labels, so the first must name a file."""
    if not values or not all(isinstance(value, str | os.PathLike) for value in values):
        return False
    with suppress(OSError):
        return isinstance(values[0], os.PathLike) or Path(values[0]).is_file()
    return False


def _sources(paths: list[Path]) -> Source | list[Source]:
    """Files of one name are told apart by their folders."""
    if len(paths) == 1:
        return _file(paths[0], paths[0].name)
    if twice := [path for path, times in Counter(path.resolve() for path in paths).items() if times > 1]:
        raise InputError(f"The file {twice[0].name!r} is given twice. Give each once.")
    if len({path.name for path in paths}) == len(paths):
        return [_file(path, path.name) for path in paths]
    shared = os.path.commonpath([path.absolute().parent for path in paths])
    return [_file(path, path.absolute().relative_to(shared).as_posix()) for path in paths]


def _source(value: object) -> object:
    return _file(Path(value), Path(value).name) if isinstance(value, str | os.PathLike) else value


def _file(path: Path, name: str) -> Source:
    with path.open("rb") as file:
        # A pipe can be read only once.
        return Source(path if path.is_file() else file.read(), name)
