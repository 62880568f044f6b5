"""JSON and Python's values as tables. Where their structure says what they hold, the reading is stated with them."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numbers import Real
from operator import add
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from unseen.errors import InputError
from unseen.limits import Limits
from unseen.readers.account import Intake, listing, numbered, quote
from unseen.readers.cells import Kind, kind_of, spell
from unseen.readers.formats import biom
from unseen.readers.grid import Grid
from unseen.readers.header import profile
from unseen.readers.load import not_a_count
from unseen.readers.options import ReadOptions
from unseen.readers.profile import TableProfile
from unseen.readers.reading import Reading, Stated
from unseen.readers.tally import LEVEL, Tally
from unseen.readers.text import Text
from unseen.readers.vocabulary import CATEGORY_WORDS, TIMES, Word, plain, word_of

KEYS = ("counts", "frequencies", "samples")
# In memory, a key or a list takes about as much as this many numbers.
CONTAINER_COST = 3
NO_COUNTS = "There are no counts in the input. Give one count a line, or labels with their counts."
STARTS_LIKE_JSON = re.compile(
    r'\s*(?:(?://|/\*).*\s+)?(?:\{\s*["}]|\[\s*(?:["\[{\]]|(?:null|true|false|NaN|-?[\d.eE+-]+)\s*(?:,|\]\s*\Z)))'
)
Found = Grid | Stated | Tally


def parse(content: bytes | bytearray, limits: Limits) -> Any:
    """The JSON document, or the list of them in JSON Lines."""
    intake = Intake(ReadOptions(), limits)
    containers = content.count(b"[") + content.count(b"{") + content.count(b'":')
    cells = content.count(b",") + CONTAINER_COST * containers
    intake.check_held(cells, f"Counting {CONTAINER_COST} for each key or list, the JSON has")
    decoder, documents, position = json.JSONDecoder(object_pairs_hook=_adding_repeats), [], 0
    try:
        string = content.decode("utf-8-sig").rstrip()
        while found := re.compile(r"\S").search(string, position):
            document, position = decoder.raw_decode(string, found.start())
            documents.append(document)
    except RecursionError:
        intake.check_nesting(limits.max_nesting_levels + 1)
    except json.JSONDecodeError as error:
        raise InputError(
            f"The JSON cannot be read at line {error.lineno}, column {error.colno}: {error.msg.lower()}. "
            "Correct it there."
        ) from None
    except InputError:
        raise
    except ValueError:
        raise InputError("The JSON is not UTF-8, or has a number thousands of digits long. Save it again.") from None
    level, depth = documents, 0
    while {list, dict} & set(map(type, level)):
        intake.check_nesting(depth := depth + 1)
        nodes = (node.values() if type(node) is dict else node for node in level if type(node) in (list, dict))
        level = [child for node in nodes for child in node]
    return documents[0] if len(documents) == 1 else documents


def parse_text(text: Text, intake: Intake) -> Any:
    content = bytearray()
    for block in text.blocks():
        content += block.encode()
        intake.check_size(len(content), loaded=True)
    return parse(content, intake.limits)


def _adding_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON parsers keep the last of a repeated key, which would lose counts."""
    merged = dict(pairs)
    if len(merged) < len(pairs):
        merged = {}
        for key, value in pairs:
            if key in merged and not all(type(part) is int and part >= 0 for part in (value, merged[key])):
                raise InputError(f"The JSON has the key {quote(key)} twice in one object. Merge or rename the two.")
            merged[key] = merged[key] + value if key in merged else value
    return merged


def stated(grid: Grid, layout: Any, **columns: Any) -> Stated:
    if not grid.head:
        raise InputError(NO_COUNTS)
    names = list(grid.names or [""] * len(grid.head[0].cells))
    kinds = [Kind.NUMBER] * len(names)
    return Stated(TableProfile(grid, names, kinds, grid.head), Reading(layout, is_exact=True, **columns))


def only_numbers(values: Iterable[Any], place: Callable[[int], str]) -> Any:
    """The values, if each is a number. In a request, '2' and true are mistakes."""
    kinds = {float} if getattr(values, "dtype", np.dtype(object)).kind in "biuf" else set(map(type, values))
    if kinds - {int} and not (isinstance(values, np.ndarray) and kinds == {float} and not np.isnan(values).any()):
        for index, value in enumerate(values):
            if isinstance(value, bool) or not isinstance(value, Real) or value != value:
                raise not_a_count(f"{place(index)} holds {quote('null' if value is None else value)}", None)
    return values


def is_list(values: Any) -> bool:
    return isinstance(values, list | tuple | range) or (isinstance(values, np.ndarray) and values.ndim > 0)


def _counts(values: Any, name: str) -> Any:
    """The counts of a list or a mapping."""
    if not (is_list(values) or isinstance(values, Mapping)) or getattr(values, "ndim", 1) != 1:
        raise InputError(f"{name} must be a list of counts, or an object of label to count, but it is {quote(values)}.")
    if isinstance(values, Mapping):
        return only_numbers(list(values.values()), lambda i: f"{quote(list(values)[i])} in {name}")
    return only_numbers(values, lambda i: f"value {i + 1} of {name}")


def from_request(body: Any, intake: Intake) -> Stated:
    given = [key for key in KEYS if body.get(key) is not None] if isinstance(body, Mapping) else []
    if len(given) != 1:
        raise InputError(
            "Send a JSON object with exactly one of `counts` (a list, or label to count), `frequencies` "
            f"([[count, categories], ...]) and `samples` (name to counts). This has {len(given) or 'none'}."
        )
    if given == ["samples"]:
        return from_samples(body["samples"], intake)
    return from_counts(body["counts"]) if given == ["counts"] else from_pairs(body["frequencies"])


def from_counts(values: Any) -> Stated:
    counts = _counts(values, "`counts`")
    if isinstance(values, Mapping):
        return from_labelled(list(values), counts)
    fields: dict[str, Any] = {"names": (), "locate": lambda row, _: f"value {row} of `counts`"}
    if isinstance(counts, np.ndarray):
        return stated(Grid.of_array(counts[:, None], **fields), "counts")
    return stated(Grid.of_rows(lambda: zip(counts), **fields), "counts")


def from_labelled(labels: Sequence[Any], counts: Sequence[Any]) -> Stated:
    rows = Grid.of_rows(
        lambda: zip(labels, counts, strict=True), names=("label", "count"), locate=lambda row, _: quote(labels[row - 1])
    )
    return stated(rows, "table", labels=(0,), counts=(1,))


def from_pairs(pairs: Any) -> Stated:
    if not is_list(pairs):
        raise InputError(f"`frequencies` must be a list of [count, categories] pairs, but it is {quote(pairs)}.")
    for number, pair in enumerate(pairs, 1):
        if not is_list(pair) or len(pair) != 2:
            raise InputError(f"Entry {number} of `frequencies` is {quote(pair)}. Write it as [count, categories].")
    only_numbers([value for pair in pairs for value in pair], lambda i: f"entry {i // 2 + 1} of `frequencies`")
    grid = Grid.of_rows(
        lambda: pairs, names=("count", "categories"), locate=lambda row, _: f"entry {row} of `frequencies`"
    )
    return stated(grid, "frequencies", counts=(0, 1))


def from_samples(samples: Any, intake: Intake) -> Stated:
    if not isinstance(samples, Mapping):
        raise InputError(f"`samples` must be an object of name to counts, but it is {quote(samples)}.")
    intake.check_samples(len(samples), as_units=True)
    names = [spell(name) or f"sample {number}" for number, name in enumerate(samples, 1)]
    counts = [_counts(values, f"sample {quote(name)}") for name, values in samples.items()]
    labelled = {isinstance(values, Mapping) for values in samples.values() if len(values)}
    sizes = [len(values) for values in counts]
    if labelled == {False} and len(set(sizes) - {0}) == 1 and len(names) > 1:
        intake.describe("A position is taken to be the same category in every list.")
        columns = [values if len(values) else [0] * max(sizes) for values in counts]
        grid = Grid.of_rows(
            lambda: zip(*columns, strict=True),
            names=names,
            locate=lambda row, column: f"value {row} of sample {quote(names[column])}",
        )
        return stated(grid, "table", counts=tuple(range(len(names))), may_hold_totals=False)
    ends = np.cumsum(np.maximum(sizes, 1))

    def rows() -> Iterator[tuple[Any, ...]]:
        for name, values, own in zip(names, samples.values(), counts, strict=True):
            labels = values if labelled == {True} else [""] * len(own)
            # A sample with nothing in it has a row of its own.
            yield from ((name, *pair) for pair in (zip(labels, own, strict=True) if len(own) else [("", 0)]))

    def locate(row: int, _: int) -> str:
        return f"a value of sample {quote(names[int(np.searchsorted(ends, row))])}"

    grid = Grid.of_rows(rows, names=("sample", "label", "count"), locate=locate)
    return stated(grid, "long", sample=0, labels=(1,) if labelled == {True} else (), counts=(2,))


def _table(rows: Callable[[], Iterable[Iterable[Any]]], names: Iterable[Any] | None) -> Grid:
    """Of JSON, whose cells may be lists or objects."""
    known = None if names is None else list(map(spell, names))
    return Grid.of_rows(lambda: (list(map(spell, row)) for row in rows()), names=known)


def from_json(document: Any, intake: Intake) -> Found:
    if biom.is_json(document):
        return biom.read_json(document, intake)
    if isinstance(document, dict):
        inner = next((document[key] for key in KEYS if isinstance(document.get(key), list | dict)), None)
        if inner is not None and not (isinstance(inner, list) and inner and isinstance(inner[0], dict)):
            return from_request(document, intake)
        # As pandas writes a frame or a series with orient='split'.
        data, index = document.get("data"), document.get("index")
        columns = document.get("columns", ["count"] if isinstance(index, list) else None)
        if isinstance(data, list) and isinstance(columns, list):
            rows = [row if isinstance(row, list) else [row] for row in data]
            if isinstance(index, list) and len(index) == len(data):
                return _table(lambda: ([name, *row] for name, row in zip(index, rows, strict=True)), ["", *columns])
            return _table(lambda: rows, columns)
    document = _unwrapped(document, intake)
    return _from_object(document, intake) if isinstance(document, dict) else from_list(document, intake)


def _unwrapped(document: Any, intake: Intake) -> Any:
    """The data in an envelope such as {"title": "...", "data": [...]}."""
    while isinstance(document, dict) and "children" not in document:
        inner = [key for key, value in document.items() if isinstance(value, list | dict)]
        if len(inner) > 1:
            inner = [key for key in inner if key.lower() not in ("meta", "metadata", "schema", "links", "facets")]
        if len(inner) != 1:
            break
        others = [key for key in document if key != inner[0]]
        beside_counts = others and not any(isinstance(document[key], str) for key in others)
        if beside_counts and isinstance(document[inner[0]], dict) and inner[0] != "data":
            break
        if others:
            intake.leave_out(f"{listing(others)}, beside {quote(inner[0])}")
        document = document[inner[0]]
    return document if isinstance(document, list | dict) else [document]


def from_list(items: Sequence[Any], intake: Intake) -> Found:
    kinds = set(map(type, items))
    if kinds == {dict}:
        if any("children" in item for item in items):
            return _from_leaves(items, intake)
        fields = list(dict.fromkeys(key for item in items for key in item))
        return _table(lambda: (map(item.get, fields) for item in items), fields)
    if kinds and kinds <= {list, tuple}:
        return _table(lambda: items, None)
    if any(issubclass(kind, str) for kind in kinds) and not any(issubclass(kind, Real) for kind in kinds - {float}):
        return stated(_table(lambda: zip(items), ()), "log", labels=(0,))
    return from_counts(items)


def _from_object(document: Mapping[Any, Any], intake: Intake) -> Found:
    values = list(document.values())
    kinds = set(map(type, values))
    if kinds == {dict} and len(set(map(tuple, values))) == 1 and any(str in map(type, v.values()) for v in values):
        if all(str(key).isdigit() for key in values[0]):  # pandas writes each column as row number to value.
            return _table(lambda: zip(*(value.values() for value in values), strict=True), document)
        return _table(lambda: ([key, *value.values()] for key, value in document.items()), ["", *values[0]])
    if kinds == {list} and not any(isinstance(item, dict | list) for value in values for item in value[:1]):
        return from_columns(document, intake)
    if not kinds & {dict, list}:
        return from_counts({key: _number(value) for key, value in document.items()})
    return _from_nested(document, intake)


def _from_nested(document: Mapping[Any, Any], intake: Intake) -> Stated:
    values = list(document.values())
    flat = all(type(value) is dict and all(isinstance(count, Real) for count in value.values()) for value in values)
    if flat and "children" not in document:
        labels = [label for value in values for label in value]
        # Samples share their categories, while the branches of a hierarchy hardly do.
        layout = intake.options.layout or ("long" if len(set(labels)) <= 0.8 * len(labels) else "counts")
        intake.options = intake.options.model_copy(update={"layout": None})
        if layout in ("table", "long"):
            intake.offer("The outer keys are branches of one hierarchy", layout="counts")
            return from_samples(document, intake)
        intake.offer("The outer keys are samples", layout="table")
    return _from_leaves(document, intake)


def from_columns(columns: Mapping[Any, Any], intake: Intake) -> Found:
    """Lists by name: the samples' counts, the samples' items, or the columns of a table."""
    worded = [isinstance(next(iter(values), 0), str) and is_list(values) for values in columns.values()]
    if not any(worded):
        return from_samples(columns, intake)
    if len(set(map(len, columns.values()))) == 1:
        return _table(lambda: zip(*columns.values(), strict=True), columns)
    if not all(worded):
        raise InputError("The lists differ in length, and some hold words. Give each column a value for every row.")
    grid = _table(lambda: ((name, item) for name, items in columns.items() for item in items), ("sample", "item"))
    return stated(grid, "records", sample=0, labels=(1,))


def _number(value: Any) -> Any:
    return int(value) if isinstance(value, str) and re.fullmatch(r" *[0-9]{1,18} *", value) else value


def _from_leaves(document: Any, intake: Intake) -> Stated:
    paths, counts = [], []
    for path, value in _leaves(document, ()):
        paths.append(LEVEL.join(path))
        counts.append(_number(value))
        intake.hold_labels(paths[-1:], overhead=0)
    intake.describe("Nested counts: each leaf is a category.")
    return from_labelled(paths, only_numbers(counts, lambda i: f"the key {quote(paths[i].rpartition(LEVEL)[2])}"))


def _leaves(node: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Counts with their paths. Nodes are objects of label to node, or have a `name` and `children` or a size."""
    if isinstance(node, dict) and isinstance(node.get("name"), str):
        size = next((node[key] for key in ("count", "size", "value") if key in node), None)
        yield from _leaves(node.get("children") or size, (*path, node["name"]))
    elif isinstance(node, dict):
        for key, child in node.items():
            yield from _leaves(child, (*path, key))
    elif isinstance(node, list):
        for number, child in enumerate(node, 1):
            yield from _leaves(child, path if isinstance(child, dict) else (*path, str(number)))
    else:
        yield path, node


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
