"""JSON, lists and mappings as tables. Where their structure says what they hold, the reading is stated with them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from unseen.errors import InputError
from unseen.limits import Limits
from unseen.readers.account import Intake, listing, quote
from unseen.readers.body import not_a_count
from unseen.readers.cells import Kind, spell
from unseen.readers.formats import biom
from unseen.readers.grid import Grid
from unseen.readers.options import ReadOptions
from unseen.readers.profile import TableProfile
from unseen.readers.reading import Reading, Stated
from unseen.readers.tally import LEVEL, Tally
from unseen.readers.text import Text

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
