"""Every kind of input, the second tables that go with it, and the options that must be obeyed or refused."""

import bz2
import gzip
import io
import json
import multiprocessing
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array

from tests.readers import files
from tests.readers.files import (
    LONG,
    ROWS,
    TWO_SAMPLES,
    WIDE,
    by_sample,
    codes,
    counts,
    load,
    offered,
    read_values,
    refusal,
)
from unseen.errors import InputError
from unseen.readers.inputs import Source
from unseen.readers.options import ReadOptions

FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])
NORTH, SOUTH = b"oak,5\nash,1\nelm,1", b"species,count\nash,3\nelm,1\nTotal,4"


def parquet(frame):
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def given(values, **options):
    beside = {name: options.pop(name) for name in ("metadata", "taxonomy") if name in options}
    return read_values(values, ReadOptions(**options), **beside)


def text(content, name=""):
    return Source(content.encode(), name)


KINDS = {
    "pandas": lambda: FRAME,
    "pandas, with an index": lambda: FRAME.set_index("species"),
    "pandas, transposed": lambda: FRAME.set_index("species").T,
    "pandas, with gaps": lambda: FRAME.replace(0, np.nan),
    "pandas, nullable": lambda: FRAME.convert_dtypes().replace(0, pd.NA),
    "pandas, long and filtered": lambda: pd.read_csv(io.StringIO(LONG)).set_axis([4, 9, 11, 12, 30]),
    "Polars": lambda: pl.read_csv(WIDE.encode()),
    "Polars, lazy": lambda: pl.read_csv(LONG.encode()).lazy(),
    "Parquet": lambda: Source(parquet(pl.read_csv(LONG.encode()))),
    "rows": lambda: ROWS,
    "records": lambda: FRAME.to_dict("records"),
    "columns": lambda: FRAME.to_dict("list"),
    "series by name": lambda: dict(FRAME.set_index("species").items()),
    "items by name": lambda: {"north": ["oak"] * 5 + ["ash", "elm"], "south": ["ash"] * 3 + ["elm"]},
    "open file": lambda: io.BytesIO(WIDE.encode()),
    "open text": lambda: io.StringIO(WIDE),
    "open files": lambda: [named(io.BytesIO(NORTH), "north.csv"), named(io.BytesIO(SOUTH), "south.csv")],
    "bzip2": lambda: Source(bz2.compress(WIDE.encode())),
    "several files": lambda: [Source(NORTH, "north.csv"), Source(gzip.compress(SOUTH), "south.csv.gz")],
    "a zip of files": lambda: Source(
        files.zipped({"a/north.csv": NORTH, "a/south.csv": SOUTH, "README.txt": "x" * 99})
    ),
}


def named(file, name):
    file.name = name
    return file


@pytest.mark.parametrize("kind", KINDS)
def test_one_table_in_every_kind_of_input(kind):
    found = given(KINDS[kind]())
    assert (by_sample(found), found.table.labels) == (TWO_SAMPLES, ["oak", "ash", "elm"])
    assert found.table.totals().tolist() == [5, 4, 2]


def test_series_lists_and_sparse_matrices():
    items = ["a", "b", "a", "a"]
    for values in (items, np.array(items), pd.Series(items), pl.Series(items), pd.Series(items).value_counts()):
        found = given(values)
        assert (by_sample(found), found.table.labels) == ({"sample": [3, 1]}, ["a", "b"])
    assert by_sample(given([7, 7, 9], layout="log")) == {"sample": [2, 1]}
    matrix = csr_array([[5, 0], [1, 3], [1, 1]])
    for found in (given(matrix), given(matrix.T, orientation="samples_in_rows")):
        assert list(by_sample(found).values()) == list(TWO_SAMPLES.values())


def test_a_frame_obeys_the_options_of_a_file():
    frame = pd.DataFrame({"species": list("aab"), "year": [2019, 2020, 2020], "count": [3, 4, 1]})
    assert by_sample(given(frame)) == {"sample": [7, 1]}
    assert by_sample(given(frame, sample_column="year")) == {"2019": [3], "2020": [4, 1]}
    assert by_sample(given(frame, layout="records")) == {"sample": [2, 1]}
    assert by_sample(given(FRAME, count_columns=["south"])) == {"sample": [3, 1]}


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (WIDE, {"sheet": "plots"}),
        (WIDE, {"cutoff": "0.03"}),
        (WIDE, {"rank": "genus"}),
        (WIDE, {"clonotype": "row"}),
        ("site,date,oak,ash\nA,2024-03-01,5,1\nB,2024-03-02,0,1", {"order_column": "date"}),
        (WIDE, {"incidence": True, "divide_by": 2}),
        (LONG, {"orientation": "samples_in_rows"}),
        (LONG, {"layout": "records", "count_columns": ["count"]}),
        ("oak\nash\noak", {"layout": "long"}),
        ("5\n3\n1", {"sample_column": "1"}),
        ("count,categories\n1,5\n2,1", {"total": 7}),
        (files.KRAKEN, {"count_columns": ["3"]}),
        (files.biom_hdf5(), {"orientation": "samples_in_rows"}),
        (files.xlsx({"s": ROWS}), {"separator": "tab"}),
    ],
)
def test_an_option_that_cannot_apply_is_refused_by_name(content, options):
    assert f"`{list(options)[-1]}`" in refusal(content, **options).detail


def test_roles_are_shown_and_can_be_changed():
    content = "date,site,species,n,who\n2024-03-01,A,oak,5,ann\n2024-03-02,A,ash,1,ann\n2024-03-02,B,oak,2,bo"
    account = load(content).account
    preview = account.preview
    assert [column.role for column in preview.columns] == ["date", "sample", "category", "count", "metadata"]
    assert (preview.samples, preview.items, preview.categories, preview.columns[3].cells) == (2, 8, 2, ["5", "1", "2"])
    assert "ann" not in account.model_dump_json()
    assert by_sample(load(content, roles=["2=ignored", "4=ignored", "5=sample"])) == {"ann": [1, 1], "bo": [1]}
    assert list(by_sample(load(WIDE, roles=["1=sample"]))) == ["oak", "ash", "elm"]
    for roles in (["3=weight"], ["9=count"], ["5=sample"], ["3=ignored", "4=ignored"]):
        assert "`roles`" in refusal(content, roles=roles).detail


def test_a_column_of_samples_names_the_rows_of_a_matrix():
    content = "soil,name,oak,ash,elm\nclay,north,5,1,1\nclay,south,0,3,1"
    assert by_sample(load(content, sample_column="name")) == TWO_SAMPLES
    stages = "site,species,young,old\nA,oak,2,3\nB,oak,1,0\nB,ash,1,1"
    assert by_sample(load(stages, sample_column="site", count_columns=["young", "old"])) == {"A": [5], "B": [2, 1]}


def test_baskets_and_logs_in_values():
    assert given([["tea", "jam"], ["tea"], ["egg", "tea", "jam"]], layout="baskets").samples[0].table.pairs() == [
        (1, 1),
        (2, 1),
        (3, 1),
    ]
    assert by_sample(given(FRAME, layout="log", label_columns=["north"])) == {"sample": [2, 1]}


def test_a_question_shows_its_likeliest_answer():
    error = pickle.loads(pickle.dumps(refusal(",a,b\nx,5,1\ny,0,3")))
    assert (error.preview.items, [column.role for column in error.preview.columns]) == (
        9,
        ["category", "count", "count"],
    )


def test_many_histograms_are_samples_and_no_pool():
    found = given([Source(f"1\t{40 + i}\n2\t12\n3\t5\n4\t1\n5\t1".encode(), f"run/lib{i}.hist") for i in range(96)])
    assert (len(found.samples), found.pooled, found.account.notes) == (96, None, [])
    assert (found.samples[95].name, found.samples[95].table.k) == ("lib95", 154)
    with pytest.raises(InputError, match=r"In 'b\.csv'.*line 2"):
        given([Source(NORTH, "a.csv"), Source(b"oak,5\nash,-1", "b.csv")])


def test_dated_files_share_one_timeline():
    found = given([text(f"date,sku\n2024-03-0{day},a\n2024-03-0{day + 2},a", f"{day}.csv") for day in (2, 1)])
    timeline = found.table.timeline
    assert (timeline.sample.tolist(), str(timeline.dates[0])) == ([1, 0, 1, 0], "2024-03-01T00:00:00")


SOILS = {"soil": ["clay", "None"], "pH": ["6.5", None]}
SHEET = [["site", "soil", "pH"], ["south", "None", None], ["north", "clay", 6.5]]
METADATA = {
    "QIIME 2": text("#SampleID\tsoil\tpH\n#q2:types\tcategorical\tnumeric\nsouth\tNone\t\nnorth\tclay\t6.5"),
    "R": text('"soil" "pH"\n"south" "None" NA\n"north" "clay" 6.5'),
    "names last": text("soil,pH,name\nNone,,South\nclay,6.5,North"),
    "workbook": Source(files.xlsx({"notes": [["a", "b"], ["c", "d"]] * 9, "plots": SHEET})),
    "mapping": {"north": {"soil": "clay", "pH": 6.5}, "south": {"soil": "None"}},
    "frame": pd.DataFrame(SHEET[1:], columns=SHEET[0]).set_index("site"),
}


@pytest.mark.parametrize("kind", METADATA)
def test_metadata_from_a_second_table(kind):
    found = given(text(WIDE), metadata=METADATA[kind])
    assert (found.table.metadata, codes(found)) == (SOILS, [])


def test_metadata_from_the_file_itself():
    document = json.loads(files.biom_json())
    for column, soil, ph in zip(document["columns"], *SOILS.values(), strict=True):
        column["metadata"] = {"soil": soil, "pH": ph}
    for content in (
        json.dumps(document),
        files.xlsx({"counts": ROWS, "plots": SHEET}),
        files.zipped({"table.csv": WIDE, "metadata.csv": "site,soil,pH\nnorth,clay,6.5\nsouth,None,"}),
        "site,soil,pH,oak,ash,elm\nnorth,clay,6.5,5,1,1\nsouth,None,,0,3,1",
        "site,soil,pH,species,n,who\nnorth,clay,6.5,oak,5,a\nnorth,clay,6.5,ash,1,b\nsouth,None,,ash,3,a",
    ):
        assert load(content).table.metadata == SOILS


def test_samples_with_no_match_are_reported_on_both_sides():
    found = given(text(WIDE), metadata=text("site,soil\nnorth,clay\neast,sand\nwest,peat"))
    assert found.table.metadata == {"soil": ["clay", None]}
    assert {note.code: note.values["samples"] for note in found.account.notes} == {
        "samples_without_metadata": ["south"],
        "metadata_without_samples": ["east", "west"],
    }
    for sheet, words in (("site,soil\nA,clay", "No row"), ("site,soil\nnorth,clay\nnorth,sand", "two different rows")):
        with pytest.raises(InputError, match=words):
            given(text(WIDE), metadata=text(sheet))
    assert "`metadata`" in refusal(METADATA["QIIME 2"].content).detail


TAXA = "Feature ID\tTaxon\tConfidence\noak\tk__P; f__Fag\t0.9\nash\tk__P; f__Ole\t1\nelm\tk__P; f__\t1\nyew\tk__P\t1\n"


@pytest.mark.parametrize(
    "taxonomy",
    [
        text(TAXA),
        text(TAXA.partition("\n")[2]),
        Source(files.qza("FeatureData[Taxonomy]", "taxonomy.tsv", TAXA)),
        text(",Kingdom,Family\noak,P,Fag\nash,P,Ole\nelm,P,NA"),
        {"oak": "k__P;f__Fag", "ash": ["k__P", "f__Ole"], "elm": "k__P"},
    ],
)
def test_a_taxonomy_is_joined_and_its_ranks_can_be_counted(taxonomy):
    assert "Fag" in given(text(WIDE), taxonomy=taxonomy).table.taxonomy.paths[0]
    found = given(text(WIDE), taxonomy=taxonomy, rank="family")
    assert by_sample(found) == {"north": [5, 1], "south": [3]}
    assert "2 individuals not assigned to any family" in [phrase.lower() for phrase in found.account.left_out]
    assert by_sample(given(text(WIDE), taxonomy=taxonomy, rank="1")) == {"north": [7], "south": [4]}


def test_a_long_log_is_merged_into_blocks(monkeypatch, tmp_path):
    monkeypatch.setattr("unseen.readers.tally.MAX_ENTRIES", 900)
    monkeypatch.setattr("unseen.readers.text.BLOCK_BYTES", 4096)
    items = np.random.default_rng(0).zipf(1.5, 20_000) % 60 + np.arange(20_000) // 10_000 * 100
    (path := tmp_path / "log.gz").write_bytes(gzip.compress("".join(f"w{item}\n" for item in items).encode()))
    table = given(path).table
    timeline, numbers = table.timeline, np.array([int(label[1:]) for label in table.labels])
    assert table.totals().tolist() == np.bincount(items)[numbers].tolist()
    assert 5 < timeline.step[-1] < timeline.step.size <= 900
    # Each block holds just the lines of its stretch of the file.
    for step, stretch in enumerate(
        np.split(items, np.bincount(timeline.step, timeline.count).cumsum().astype(int)[:-1])
    ):
        assert set(numbers[timeline.category[timeline.step == step]]) == set(stretch)


def test_long_dated_records_keep_their_days(monkeypatch):
    monkeypatch.setattr("unseen.readers.tally.MAX_ENTRIES", 90)
    rows = (f"2024-03-{1 + i % 28:02}T{i % 24:02}:{i % 59:02},s{i % 3}\n" for i in range(5000))
    timeline = load("time,sku\n" + "".join(rows)).table.timeline
    assert (
        timeline.dates.astype("datetime64[D]").tolist() == np.arange("2024-03-01", "2024-03-29", dtype="M8[D]").tolist()
    )
    assert timeline.count.sum() == 5000


@pytest.mark.parametrize("spell", [str, "{}.0".format, '"{:,}"'.format, lambda n: n or "", lambda n: f" {n} "])
def test_blocks_read_alike_however_their_numbers_are_written(monkeypatch, spell):
    monkeypatch.setattr("unseen.readers.text.BLOCK_BYTES", 64)
    cells = np.random.default_rng(0).choice([0, 1, 7, 1234], (60, 3))
    cells[:, 0] += 1
    rows = [
        f'"sp, {i}",' + ",".join(str(spell(n)) for n in row) + "\n# note" * (i == 40) for i, row in enumerate(cells)
    ]
    found = load("species,x,y,z\n" + "\n".join(rows))
    assert (cells == found.table.counts.toarray().T).all()
    assert found.table.labels[59] == "sp, 59"
    assert "line 63, column 3" in refusal("species,x,y,z\n" + "\n".join(rows) + "\nlast,1,-1,1").detail


def sizes_of(content):
    try:
        return by_sample(load(content))
    except InputError as error:
        return error.detail


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_read():
    columns = parquet(pl.read_csv(LONG.encode()))
    assert sizes_of(LONG) == sizes_of(columns) == TWO_SAMPLES
    with multiprocessing.get_context("fork").Pool(1) as pool:
        from_text, from_parquet = pool.map_async(sizes_of, [LONG, columns]).get(60)
    assert from_text == TWO_SAMPLES
    assert "spawn" in from_parquet


def test_shares_of_several_samples_have_totals_of_their_own():
    content = "species,x,y\noak,62.5,0\nash,25,80\nelm,12.5,20"
    assert offered(refusal(content), "totals were") == {"totals": [8, 5]}
    assert by_sample(load(content, totals=[8, 5])) == {"x": [5, 2, 1], "y": [4, 1]}
    assert "`totals`" in refusal(content, total=8).detail
    assert "guess" in refusal("a,66.4\nb,33.2\nc,0.4").readings[0].label
    assert counts("a,52.5641\nb,46.1538\nc,1.28205", total=78) == [41, 36, 1]
    assert counts("a,50\nUnclassified,37.5\nb,12.5", total=8) == [4, 1]
