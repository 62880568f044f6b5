"""Counts whose structure is stated: an API request, or Python values. No other layout is guessed for them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from unseen.errors import InputError
from unseen.readers.labels import encode, labels_of
from unseen.readers.ledger import Ledger, quote
from unseen.readers.tally import Tally
from unseen.readers.values import Counts, checked

KEYS = ("counts", "frequencies", "samples")


def read_structure(body: Any, ledger: Ledger) -> Tally:
    given = [key for key in KEYS if body.get(key) is not None] if isinstance(body, Mapping) else []
    if len(given) != 1:
        raise InputError(
            "Send a JSON object with exactly one of `counts` (a list, or label to count), `frequencies` "
            f"([[count, categories], ...]) and `samples` (name to counts). This has {len(given) or 'none'}."
        )
    values = body[given[0]]
    if given == ["frequencies"]:
        return _frequencies(values, ledger)
    if given == ["samples"]:
        return _samples(values, ledger)
    ledger.describe("One count for each category.")
    counts, fraction = _counts(values, "`counts`", ledger)
    labels = labels_of(values) if isinstance(values, Mapping) else None
    return Tally.of_counts(counts, labels=labels, fraction=fraction, may_hold_totals=True, may_hold_unclassified=True)


def is_list(values: Any) -> bool:
    return isinstance(values, list | tuple | range) or (isinstance(values, np.ndarray) and values.ndim > 0)


def _counts(values: Any, name: str, ledger: Ledger) -> tuple[Counts, str | None]:
    if not (is_list(values) or isinstance(values, Mapping)) or getattr(values, "ndim", 1) != 1:
        raise InputError(f"{name} must be a list of counts, or an object of label to count, but it is {quote(values)}.")
    ledger.check_cells(len(values), "The list has")
    if isinstance(values, Mapping):
        return checked(list(values.values()), lambda i: f"{quote(list(values)[i])} in {name}")
    return checked(values, lambda i: f"value {i + 1} of {name}")


def _frequencies(pairs: Any, ledger: Ledger) -> Tally:
    if not is_list(pairs):
        raise InputError(f"`frequencies` must be a list of [count, categories] pairs, but it is {quote(pairs)}.")
    ledger.check_cells(2 * len(pairs), "The list has")
    for number, pair in enumerate(pairs, 1):
        if not is_list(pair) or len(pair) != 2:
            raise InputError(f"Entry {number} of `frequencies` is {quote(pair)}. Write it as [count, categories].")
    values, fraction = checked(
        [value for pair in pairs for value in pair], lambda i: f"entry {i // 2 + 1} of `frequencies`"
    )
    ledger.describe("A frequency table: each count, with the number of categories that have it.")
    return Tally.of_counts(values[::2], weights=[values[1::2]], fraction=fraction)


def _samples(samples: Any, ledger: Ledger) -> Tally:
    if not isinstance(samples, Mapping):
        raise InputError(f"`samples` must be an object of name to counts, but it is {quote(samples)}.")
    ledger.check_samples(len(samples))
    parts = [_counts(values, f"sample {quote(name)}", ledger) for name, values in samples.items()]
    sizes = [counts.size for counts, _ in parts]
    ledger.check_cells(sum(sizes), "The samples have")
    names, fraction = [str(name) for name in samples], next((found for _, found in parts if found), None)
    labelled = [isinstance(values, Mapping) for values in samples.values() if len(values)]
    if labelled and all(labelled):
        ledger.describe("Counts by label for each sample.")
        codes, labels = encode([labels_of(label for values in samples.values() for label in values)])
        entries = (np.repeat(np.arange(len(names)), sizes), codes, np.concatenate([counts for counts, _ in parts]))
        return Tally.of_entries(
            names,
            len(labels),
            entries,
            ledger,
            labels=labels,
            fraction=fraction,
            may_hold_totals=True,
            may_hold_unclassified=True,
        )
    aligned = not any(labelled) and len(set(sizes) - {0}) <= 1
    position = " A position is taken to be the same category in every list." if aligned and len(names) > 1 else ""
    ledger.describe(f"A list of counts for each sample.{position}")
    return Tally.of_lists(names, [counts for counts, _ in parts], aligned, fraction=fraction)


def read_python(values: Any, ledger: Ledger) -> Tally:
    ledger.recognise("Python values")
    if hasattr(values, "columns") and hasattr(values, "to_numpy"):
        array, columns, rows = values.to_numpy(), list(values.columns), list(getattr(values, "index", []))
        if array.size and all(isinstance(value, str) for value in array[:, 0]):
            array, columns, rows = array[:, 1:], columns[1:], list(array[:, 0])
        return _matrix(array, columns, rows, ledger)
    values = _plain(values)
    if isinstance(values, Mapping):
        several = any(hasattr(value, "__len__") and not isinstance(value, str) for value in values.values())
        body = {"samples": {name: _plain(sample) for name, sample in values.items()}} if several else {"counts": values}
        return read_structure(body, ledger)
    if ledger.options.layout == "frequencies":
        return _frequencies(values, ledger)
    if is_list(values) and len(values) and is_list(values[0]):
        if not all(is_list(row) and len(row) == len(values[0]) for row in values):
            raise InputError("The rows differ in length. Give a rectangle of counts, or a mapping of name to counts.")
        return _matrix(values if isinstance(values, np.ndarray) else np.array(values, dtype=object), None, None, ledger)
    return read_structure({"counts": [] if values is None else values}, ledger)


def _plain(values: Any) -> Any:
    """A pandas Series as a mapping, or a list if its labels repeat; other arrays as NumPy's."""
    if hasattr(values, "index") and hasattr(values, "to_dict"):
        return (
            values.groupby(level=0, sort=False).sum().to_dict()
            if values.index.has_duplicates and values.index.nlevels == 1
            else values.to_dict()
        )
    if hasattr(values, "__array__"):
        return np.asarray(values)
    iterable = hasattr(values, "__iter__") and not isinstance(values, str | bytes | Mapping)
    return list(values) if iterable and not is_list(values) else values


def _matrix(array: Counts, columns: list[Any] | None, rows: list[Any] | None, ledger: Ledger) -> Tally:
    if array.ndim != 2:
        raise InputError(f"The array has {array.ndim} dimensions. Give one for a sample, or two for several.")
    ledger.check_cells(array.size)
    width = array.shape[1]
    values, fraction = checked(array.ravel(), lambda i: f"row {i // width + 1}, column {i % width + 1}")
    in_rows = ledger.options.orientation == "samples_in_rows"
    ledger.describe(f"Samples are in {'rows' if in_rows else 'columns'}.")
    ledger.offer(
        f"Samples are in {'columns' if in_rows else 'rows'}",
        orientation=f"samples_in_{'columns' if in_rows else 'rows'}",
    )
    matrix = values.reshape(array.shape)
    matrix, given, labels = (matrix, rows, columns) if in_rows else (matrix.T, columns, rows)
    names = [str(name) for name in given or (f"{'row' if in_rows else 'column'} {i + 1}" for i in range(len(matrix)))]
    labelled = {"labels": labels_of(labels), "may_hold_totals": True, "may_hold_unclassified": True} if labels else {}
    return Tally.of_matrix(names, matrix, ledger, fraction=fraction, **labelled)
