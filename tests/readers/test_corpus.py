"""The inputs of the first release's reader tests, frozen with the results that it gave."""

import base64
import io
import json
import zlib
from pathlib import Path

import pandas as pd
import pytest

from tests.readers.files import load, read_values
from unseen.errors import InputError
from unseen.limits import Limits
from unseen.readers import follow
from unseen.readers.options import ReadOptions

with Path(__file__).with_name("corpus.jsonl").open(encoding="utf-8", newline="\n") as lines:
    CASES = list(map(json.loads, lines))


def content_of(case):
    return case["text"].encode() if "text" in case else zlib.decompress(base64.b85decode(case["packed"]))


def read_case(case, **more):
    return load(
        content_of(case), case.get("filename", ""), kind=case.get("kind", "file"), **case.get("options", {}) | more
    )


def summary(dataset):
    def spelled(sample):
        return " ".join(f"{count}" if many == 1 else f"{count}x{many}" for count, many in sample.table.pairs())

    found = {
        "samples": {sample.name: spelled(sample) for sample in dataset.samples},
        "units": dataset.samples[0].units and [sample.units for sample in dataset.samples],
        "pooled": dataset.pooled and spelled(dataset.pooled),
        "ordered": (dataset.pooled or dataset.samples[0]).timeline is not None,
        "paths": dataset.lineages and list(dataset.lineages.paths)[:3],
    }
    return {name: value for name, value in found.items() if value}


def reads_as_before(case):
    try:
        return summary(read_case(case)) == case["result"]
    except InputError as error:
        return case["result"] == "refused" or (case["result"] == "asked" and bool(error.readings))


def test_every_input_reads_as_before():
    assert len(CASES) > 500
    assert [content_of(case)[:80] for case in CASES if not reads_as_before(case)] == []


@pytest.fixture(scope="module")
def readable():
    return [(case, read_case(case)) for case in CASES if isinstance(case["result"], dict)]


def test_the_roles_of_a_preview_give_its_reading_back(readable):
    """As a page sends them: with the other options on columns unset."""
    unset = {"label_columns": [], "count_columns": [], "sample_column": None, "order_column": None}
    shown = [(case, found) for case, found in readable if found.account.preview and found.account.preview.editable]
    assert len(shown) > 250
    for case, found in shown:
        roles = [f"{column.number}={column.role}" for column in found.account.preview.columns]
        assert summary(read_case(case, roles=roles, **unset)) == summary(found), content_of(case)[:200]


def test_a_table_reads_alike_as_a_file_and_as_a_frame(readable, monkeypatch):
    """Each text table that has a header is parsed by pandas, told only where the table is and how it is spelled."""
    compared, followed, load_kept = 0, [], follow.load_kept
    monkeypatch.setattr(follow, "load_kept", lambda *given: followed.append(given) or load_kept(*given))
    for case, found in readable:
        if "text" not in case or found.account.format in ("JSON", "Text") or "header" in case.get("options", {}):
            continue
        followed.clear()
        read_case(case)
        table, reading, _ = followed[-1] if followed else (None,) * 3
        if not table or not table.header_line or (separator := table.grid.separator) in " |":
            continue
        lines, mark = case["text"].removeprefix("\ufeff").splitlines(), reading.decimal_mark or "."
        body = [line for line in lines[table.first_line - 1 :] if not line.startswith("# ")]
        frame = pd.read_csv(
            io.StringIO("\n".join([lines[table.header_line - 1], *body])),
            sep=separator,
            decimal=mark,
            thousands="," if mark == "." else ".",
            keep_default_na=False,
            na_values=[""],
            converters={0: str},
        )
        # pandas renames a repeated column, and does not know a header that lacks its first cell and not its last.
        if any(name.endswith(".1") for name in frame.columns) or frame.columns[-1].startswith("Unnamed"):
            continue
        options = ReadOptions(**case.get("options", {}))
        assert summary(read_values(frame, options, Limits())) == summary(found), case["text"][:200]
        compared += 1
    assert compared > 150
