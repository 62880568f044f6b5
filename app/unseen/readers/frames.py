"""Python's values as tables: frames, series, arrays and other collections."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from operator import add
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from unseen.errors import InputError
from unseen.readers.account import Intake, numbered
from unseen.readers.cells import Kind, kind_of, spell
from unseen.readers.formats import biom
from unseen.readers.grid import Grid
from unseen.readers.header import profile
from unseen.readers.reading import Reading, Stated
from unseen.readers.tally import LEVEL, Tally
from unseen.readers.values import Found, from_columns, from_counts, from_list, is_list, only_numbers, stated
from unseen.readers.vocabulary import CATEGORY_WORDS, TIMES, Word, plain, word_of


def from_python(values: Any, intake: Intake) -> Found:
    intake.recognise("Python values")
    if (grid := from_frame(values)) is not None:
        intake.recognise("Data frame")
        return grid
    if issparse(values):
        return _from_sparse(values, intake)
    if is_series(values) and (found := _from_series(values, intake)):
        return found
    values = _plain(values)
    if isinstance(values, Mapping):
        if (grid := _from_tuples(values)) is not None:
            return grid
        several = any(hasattr(value, "__len__") and not isinstance(value, str) for value in values.values())
        return (
            from_columns({name: _plain(each) for name, each in values.items()}, intake)
            if several
            else from_counts(values)
        )
    if not is_list(values):
        return from_counts([] if values is None else values)
    if not len(values) or not is_list(values[0]):
        return from_counts(values) if isinstance(values, np.ndarray) else from_list(values, intake)
    if all(map(is_list, values)) and any(isinstance(cell, str) for row in values[:2] for cell in row):
        return from_list(list(map(list, values)), intake)
    return _from_array(values)


def is_series(values: Any) -> bool:
    return hasattr(values, "to_frame") and hasattr(values, "dtype") and not hasattr(values, "nlevels")


def _from_series(series: Any, intake: Intake) -> Found | None:
    """As a table where its name, its type or its index says more than a plain list or mapping would."""
    name = "" if series.name in (None, "") else spell(series.name)
    if not hasattr(series, "index"):  # Polars
        return from_frame(series.to_frame()) if name and series.dtype.is_numeric() else None
    index, word = series.index, word_of(name)
    if series.dtype.kind not in "iuf" or (word in (*CATEGORY_WORDS, Word.ID) and index.dtype.kind == "M"):
        return _from_items(series.dropna(), name, intake)
    if index.nlevels > 1 or (index.dtype.kind in "iu" and TIMES.fullmatch(plain(str(index.name)))):
        return from_frame(series.to_frame(name if word is Word.COUNT else "count"))
    if index.name or index.dtype.kind != "i" or not name:
        return None
    # What value_counts gives for numbers with no name.
    if name == "count" and index.is_unique and type(index).__name__ != "RangeIndex":
        return from_counts(series.to_dict())
    return from_frame(series.reset_index(drop=True).to_frame(name))


def _from_items(series: Any, name: str, intake: Intake) -> Stated | None:
    """Each value is an item, whatever it looks like. The index may give its date and its sample."""
    if not len(series):
        return None
    levels = [series.index.get_level_values(level) for level in range(series.index.nlevels)]
    levels = levels if intake.options.layout in (None, "records") else []
    dates = [level for level in levels if kind_of(spell(level[0])) is Kind.DATE][:1]
    samples = [level for level in levels if word_of(str(level.name)) is Word.SAMPLE and not level.is_unique][:1]
    columns = [*dates, *samples, series]
    names = [*(spell(level.name or "date") for level in columns[:-1]), name or "item"]
    table = profile(Grid.of_rows(lambda: zip(*columns, strict=True), names=names), intake.options)
    reading = Reading(
        "records" if dates or samples else "log",
        labels=(len(columns) - 1,),
        sample=len(dates) if samples else None,
        order=0 if dates else None,
        is_exact=True,
    )
    return Stated(table, reading)


def _from_tuples(counts: Mapping[Any, Any]) -> Grid | None:
    """Counts by several keys, such as a store and a product, with a column for each."""
    widths = {len(key) if isinstance(key, tuple) else 0 for key in counts}
    if len(widths) != 1 or 0 in widths or not all(isinstance(count, Real) for count in counts.values()):
        return None
    return Grid.of_rows(lambda: ((*key, n) for key, n in counts.items()), names=[*[""] * widths.pop(), "count"])


def _from_array(values: Any) -> Stated:
    if not all(is_list(row) and len(row) == len(values[0]) for row in values):
        raise InputError("The rows differ in length. Give a rectangle of counts, or a mapping of name to counts.")
    array = values if isinstance(values, np.ndarray) else np.array(values, dtype=object)
    if array.ndim != 2:
        raise InputError(f"The array has {array.ndim} dimensions. Give one for a sample, or two for several.")
    only_numbers(array.ravel(), lambda i: f"row {i // array.shape[1] + 1}, column {i % array.shape[1] + 1}")
    return stated(Grid.of_array(array, names=()), "table", counts=tuple(range(array.shape[1])))


def _plain(values: Any) -> Any:
    """A pandas series of counts with labels as a mapping, and any other collection as a list or an array."""
    if hasattr(values, "index") and hasattr(values, "groupby"):
        if values.dtype.kind not in "iuf":
            return values.dropna().tolist()
        if type(values.index).__name__ != "RangeIndex" and (values.index.name or values.index.dtype.kind != "i"):
            sums = values.groupby(level=list(range(values.index.nlevels)), sort=False, dropna=False).sum()
            return {LEVEL.join(map(spell, key)) if isinstance(key, tuple) else key: n for key, n in sums.items()}
    if hasattr(values, "__array__"):
        array = np.asarray(values)
        return array if array.dtype.kind in "biuf" else array.tolist()
    iterable = hasattr(values, "__iter__") and not isinstance(values, str | bytes | Mapping)
    return list(values) if iterable and not is_list(values) else values


def from_frame(frame: Any) -> Grid | None:
    """A pandas, Polars or Arrow table, with the columns that it would have as a CSV file."""
    # Asking a lazy frame itself would work its columns out.
    if not hasattr(type(frame), "columns"):
        return None
    import narwhals

    names, levels = None, []
    if "pandas" in sys.modules and isinstance(frame, sys.modules["pandas"].DataFrame):
        index, unnamed = frame.index, type(frame.columns).__name__ == "RangeIndex"
        # An index with no name only numbers the rows, unless it holds words or nothing else does.
        has_words = any(dtype.kind == "O" for dtype in frame.dtypes)
        counts_rows = index.dtype.kind == "i" and (has_words or index.tolist() == list(range(len(index))))
        names = ["" if unnamed else " ".join(map(spell, n if isinstance(n, tuple) else [n])) for n in frame.columns]
        if any(index.names) or not counts_rows:
            names = [*map(spell, index.names), *names]
            levels = [index.get_level_values(level) for level in range(index.nlevels)]
        frame = frame.set_axis([str(column) for column in range(frame.shape[1])], axis=1)
    table = narwhals.from_native(frame, pass_through=True)
    table = table.collect() if isinstance(table, narwhals.LazyFrame) else table
    if not isinstance(table, narwhals.DataFrame):
        return None
    names = names or list(map(spell, table.columns))

    def rows() -> Iterable[Sequence[Any]]:
        cells = table.iter_rows(named=False)
        return map(add, zip(*levels, strict=True), cells) if levels else cells

    return Grid.of_rows(rows, names=names)


def _from_sparse(matrix: Any, intake: Intake) -> Tally:
    """As with any array, its columns are the samples unless `orientation` says otherwise."""
    intake.obeyed.add("orientation")
    in_rows = intake.options.orientation == "samples_in_rows"
    cells = csr_array(matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix).tocoo()
    rows, columns = map(numbered, ("row", "column"), cells.shape)
    intake.describe(f"Samples are in {'rows' if in_rows else 'columns'}.")
    entries = (cells.col, cells.row, cells.data) if in_rows else (cells.row, cells.col, cells.data)
    return biom.from_entries(*((columns, rows) if in_rows else (rows, columns)), entries, intake, is_exact=True)
