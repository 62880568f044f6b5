"""JSON of any usual shape: lists, objects, nested objects, records and JSON Lines."""

import json
import re
from collections.abc import Iterator
from numbers import Real
from typing import Any

from unseen.errors import InputError
from unseen.readers.formats.biom import is_biom_json, read_biom_json
from unseen.readers.formats.structured import KEYS, read_structure
from unseen.readers.labels import LEVEL, labels_of
from unseen.readers.ledger import Ledger, counted, listing, quote
from unseen.readers.tables.grid import Grid, grid_of
from unseen.readers.tally import Tally
from unseen.readers.values import checked

# In memory, a key or a list takes about as much as this many numbers.
CONTAINER_COST = 12
_STARTS_LIKE_JSON = re.compile(
    rb'\s*(?:(?://|/\*).*\s+)?(?:\{\s*["}]|\[\s*(?:["\[{\]]|(?:null|true|false|NaN|-?[\d.eE+-]+)\s*(?:,|\]\s*\Z)))'
)
_SIZE_KEYS = ("count", "size", "value")


def is_json(text: bytes, ledger: Ledger) -> bool:
    named = ledger.account.filename.lower().endswith((".json", ".jsonl")) and text[:1000].lstrip()[:1] in (b"{", b"[")
    return named or bool(_STARTS_LIKE_JSON.match(text))


def parse(text: bytes, ledger: Ledger) -> Any:
    """The document, or the list of them in JSON Lines."""
    containers = text.count(b"[") + text.count(b"{") + text.count(b'":')
    ledger.check_cells(
        text.count(b",") + CONTAINER_COST * containers, f"Counting {CONTAINER_COST} for each key or list, the JSON has"
    )
    decoder, documents, position = json.JSONDecoder(object_pairs_hook=_adding_repeats), [], 0
    try:
        string = text.decode("utf-8-sig").rstrip()
        while found := re.compile(r"\S").search(string, position):
            document, position = decoder.raw_decode(string, found.start())
            documents.append(document)
    except RecursionError:
        ledger.check_nesting(ledger.limits.max_nesting_levels + 1)
    except json.JSONDecodeError as error:
        raise InputError(
            f"The JSON cannot be read at line {error.lineno}, column {error.colno}: {error.msg.lower()}. "
            "Correct it there."
        ) from None
    except ValueError:
        raise InputError("The JSON is not UTF-8, or has a number thousands of digits long. Save it again.") from None
    level, depth = documents, 0
    while {list, dict} & set(map(type, level)):
        level = [node for node in level if type(node) in (list, dict)]
        depth += 1
        ledger.check_nesting(depth)
        level = (
            level[0]
            if len(level) == 1 and isinstance(level[0], list)
            else [child for node in level for child in (node.values() if isinstance(node, dict) else node)]
        )
    return documents[0] if len(documents) == 1 else documents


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


def read_json(text: bytes, ledger: Ledger) -> Tally | Grid:
    """A tally, or a grid where the document is a table."""
    ledger.recognise("JSON")
    document = parse(text, ledger)
    if is_biom_json(document):
        return read_biom_json(document, ledger)
    if isinstance(document, dict) and any(isinstance(document.get(key), list | dict) for key in KEYS):
        inner = next(document[key] for key in KEYS if isinstance(document.get(key), list | dict))
        if not (isinstance(inner, list) and inner and isinstance(inner[0], dict)):
            return read_structure(document, ledger)
    if isinstance(document, dict) and (rows := _split_frame(document)):
        return grid_of(rows, ledger, "json", 0)
    document = _unwrapped(document, ledger)
    if isinstance(document, list):
        return _read_list(document, ledger)
    return (
        _read_object(document, ledger) if isinstance(document, dict) else read_structure({"counts": [document]}, ledger)
    )


def _split_frame(document: dict[str, Any]) -> list[list[Any]] | None:
    """The header and rows of a DataFrame or Series that pandas wrote with orient='split'."""
    data, index = document.get("data"), document.get("index")
    columns = document.get("columns", ["count"] if isinstance(index, list) else None)
    if not (isinstance(data, list) and isinstance(columns, list)):
        return None
    rows = [columns, *(row if isinstance(row, list) else [row] for row in data)]
    if isinstance(index, list) and len(index) == len(data):
        return [[name, *row] for name, row in zip(["", *index], rows, strict=True)]
    return rows


def _unwrapped(document: Any, ledger: Ledger) -> Any:
    """The data in an envelope such as {"title": "...", "data": [...]}."""
    while isinstance(document, dict) and "children" not in document:
        inner = [key for key, value in document.items() if isinstance(value, list | dict)]
        if len(inner) > 1:
            inner = [key for key in inner if key.lower() not in ("meta", "metadata", "schema", "links")]
        if len(inner) != 1:
            break
        others = [key for key in document if key != inner[0]]
        if (
            isinstance(document[inner[0]], dict)
            and others
            and inner[0] != "data"
            and not any(isinstance(document[key], str) for key in others)
        ):
            break
        if others:
            ledger.leave_out(f"{listing(others)}, beside {quote(inner[0])}")
        document = document[inner[0]]
    return document


def _read_list(items: list[Any], ledger: Ledger) -> Tally | Grid:
    kinds = set(map(type, items))
    if kinds == {dict}:
        if any("children" in item for item in items):
            return _read_leaves(items, ledger)
        fields = list(dict.fromkeys(key for item in items for key in item))
        ledger.check_cells(len(fields) * len(items))
        return grid_of([fields, *(map(item.get, fields) for item in items)], ledger, "json", 0)
    if kinds == {list}:
        return grid_of(items, ledger, "json")
    if (str in kinds and kinds <= {str, type(None)}) or ledger.options.layout in ("log", "records", "frequencies"):
        return grid_of(([item] for item in items), ledger, "json")
    return read_structure({"counts": items}, ledger)


def _read_object(document: dict[str, Any], ledger: Ledger) -> Tally | Grid:
    values = list(document.values())
    kinds = set(map(type, values))
    if (
        kinds == {dict}
        and len({tuple(value) for value in values}) == 1
        and any(str in map(type, v.values()) for v in values)
    ):
        if all(key.isdigit() for key in values[0]):  # pandas writes each column as row number to value.
            return grid_of([document, *zip(*(value.values() for value in values), strict=True)], ledger, "json", 0)
        return grid_of(
            [["", *values[0]], *([key, *value.values()] for key, value in document.items())], ledger, "json", 0
        )
    if kinds == {list} and not any(isinstance(item, dict | list) for value in values for item in value[:1]):
        if len(set(map(len, values))) == 1 and any(isinstance(item, str) for value in values for item in value[:1]):
            return grid_of([document, *zip(*values, strict=True)], ledger, "json", 0)
        return read_structure({"samples": document}, ledger)
    if not kinds & {dict, list}:
        return read_structure({"counts": {key: _number(value) for key, value in document.items()}}, ledger)
    if (
        kinds == {dict}
        and "children" not in document
        and all(isinstance(n, Real) for value in values for n in value.values())
    ):
        labels = [label for value in values for label in value]
        # Samples share their categories, while the branches of a hierarchy hardly do.
        as_samples = len(set(labels)) <= 0.8 * len(labels)
        if ledger.options.layout:
            as_samples = ledger.options.layout in ("table", "long")
        if as_samples:
            ledger.offer("The outer keys are branches of one hierarchy", layout="counts")
            return read_structure({"samples": document}, ledger)
        ledger.offer("The outer keys are samples", layout="table")
    return _read_leaves(document, ledger)


def _number(value: Any) -> Any:
    return int(value) if isinstance(value, str) and re.fullmatch(r" *[0-9]{1,18} *", value) else value


def _read_leaves(document: Any, ledger: Ledger) -> Tally:
    paths, values, size = [], [], 0
    for path, value in _leaves(document, ()):
        paths.append(LEVEL.join(path))
        values.append(_number(value))
        size += len(paths[-1])
        ledger.check_unpacked(size)
    counts, fraction = checked(values, lambda i: f"the key {quote(paths[i].rpartition(LEVEL)[2])}")
    ledger.describe(f"Nested counts: each of the {counted(len(paths), 'leaf', 'leaves')} is a category.")
    return Tally.of_counts(counts, labels=labels_of(paths), fraction=fraction, may_hold_totals=True)


def _leaves(node: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Counts with their paths. Nodes are objects of label to node, or have a `name` and `children` or a size."""
    if isinstance(node, dict) and isinstance(node.get("name"), str):
        size = next((node[key] for key in _SIZE_KEYS if key in node), None)
        yield from _leaves(node.get("children") or size, (*path, node["name"]))
    elif isinstance(node, dict):
        for key, child in node.items():
            yield from _leaves(child, (*path, key))
    elif isinstance(node, list):
        for number, child in enumerate(node, 1):
            yield from _leaves(child, path if isinstance(child, dict) else (*path, str(number)))
    else:
        yield path, node
