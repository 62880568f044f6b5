"""What holds for any file: resaving changes nothing, and damage gives a result or a refusal."""

import csv
import gzip
import io
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.readers import files, fuzzing
from tests.readers.files import load, spread
from unseen.errors import InputError
from unseen.readers.options import ReadOptions

WORDS = ["oak", "red ash", "Bétula", "elm, wych", 'fir "b"', "yew;x", "lime|y", "N° 5", "007", "a/b"]


def random_table(rng):
    """Rows, and each sample's counts."""
    labels = [f"{rng.choice(WORDS)}{i}x" for i in range(rng.randint(5, 40))]
    columns = [[rng.choice([1, 1, 2, 3, 17, 1234, 56789]) for _ in labels] for _ in range(rng.choice([1, 1, 2, 4]))]
    names = [f"Plot {i + 1}" for i in range(len(columns))]
    if len(columns) == 1:
        rows = [["species", "count"], *zip(labels, columns[0], strict=True)][rng.randint(0, 1) :]
    elif rng.random() < 0.3:
        rows = [["site", "species", "count"]]
        rows += [
            [name, *pair]
            for name, column in zip(names, columns, strict=True)
            for pair in zip(labels, column, strict=True)
        ]
    else:
        rows = [[rng.choice(["", "species"]), *names], *zip(labels, *columns, strict=True)]
        rows = list(zip(*rows, strict=True)) if not rows[0][0] and rng.random() < 0.5 else rows
    return rows, [sorted(column, reverse=True) for column in columns]


def resaved(rows, rng):
    separator = rng.choice(",;\t|")
    grouping, decimal = (".", ",") if separator == ";" else (",", ".")
    spell = rng.choice(
        [str, lambda n: f"{n:,}".replace(",", grouping), lambda n: f"{n}{decimal}0", " {} ".format, "{:.5e}".format]
    )
    case = rng.choice([str, str.upper, str.lower])
    rows = [[case(cell) if isinstance(cell, str) else spell(cell) for cell in row] for row in rows]
    empty = rng.choice([[], [""] * len(rows[0])])
    for _ in range(rng.choice([0, 3])):
        rows.insert(rng.randint(0, len(rows)), empty)
    rows = rng.choice([[], [["Survey of 2024", *empty[1:]]], [["# made by hand"], ["Woods, spring"], empty]]) + rows
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=separator, lineterminator=rng.choice(["\n", "\r\n", "\r"]), quoting=quoting).writerows(
        rows
    )
    content = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return gzip.compress(content) if rng.random() < 0.1 else content


@pytest.mark.parametrize("seed", range(4))
def test_resaving_a_table_changes_no_result(seed):
    rng = random.Random(seed)
    for _ in range(100):
        rows, expected = random_table(rng)
        content = resaved(rows, rng)
        assert [spread(sample) for sample in load(content).samples] == expected, content


def test_damaged_files_give_results_or_refusals():
    rng, seeds = random.Random(0), fuzzing.seed_files()
    outcomes = [
        fuzzing.outcome(fuzzing.damage(rng.choice(seeds), rng), fuzzing.random_options(rng)) for _ in range(700)
    ]
    assert min(outcomes.count("read"), outcomes.count("refused")) > 120


def test_every_reading_on_offer_has_a_way_back():
    def summary(dataset):
        return [(sample.units, spread(sample)) for sample in dataset.samples]

    def attempt(content, options):
        try:
            dataset = load(content, **options)
        except InputError as error:
            return None, error.readings
        return summary(dataset), dataset.account.readings

    followed = 0
    for content in fuzzing.seed_files():
        usual, readings = attempt(content, {})
        for reading in readings if usual else []:
            other, ways_on = attempt(content, reading.options)
            assert other == usual or usual in (attempt(content, reading.options | way.options)[0] for way in ways_on), (
                content,
                reading,
            )
            followed += 1
    assert followed > 30


def test_a_fault_in_a_reader_is_raised(monkeypatch):
    monkeypatch.setattr("unseen.readers.select.load", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        load(files.WIDE)


def test_plain_counts_load_no_heavy_library():
    code = (
        "import sys, unseen.readers.options as o; assert 'numpy' not in sys.modules\n"
        "from unseen.readers.read import Inputs, Limits, Source, read\n"
        "read(Inputs(Source(b'count,categories\\n1,5\\n2,1')), o.ReadOptions(), Limits())\n"
        "assert not {'polars', 'h5py', 'narwhals', 'dateutil'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_manual_has_every_option():
    docs = Path(files.__file__).parents[2] / "docs"
    manual = (docs / "input-formats.md").read_text() + (docs / "formats.md").read_text()
    assert set(ReadOptions.model_fields) <= set(re.findall(r"`(\w+)[`=]", manual))
