"""`where` and `pool_by`, by the metadata and by the table's own columns."""

import numpy as np
import pandas as pd
import pytest

import unseen
from tests.readers.files import by_sample, load, offered, refusal
from tests.readers.test_inputs import given, text
from unseen.errors import InputError

WIDE = "species,a1,a2,b1,b2,blank,odd\noak,5,2,0,1,0,1\nash,1,3,4,0,0,1\nelm,0,0,2,2,0,1\nmould,0,0,0,0,9,1"
ABOUT = """sample,site,type,depth,day
a1,A,soil,5,30/01/2024
a2,A,soil,10,02/02/2024
b1,B,soil,5,30/01/2024
b2,B,litter,20.0,02/03/2024
blank,,blank,,
"""
RECORDS = """date,shop,till,sku,quantity
2024-03-01 09:00,N,1,tea,2
2024-03-01 17:30,N,2,jam,-1
2024-03-02 10:00,S,1,tea,1
2024-03-02 11:00,N,1,egg,6
2024-03-03 12:00,S,1,tea,3
"""
COUNTED = {"label_columns": ["sku"], "count_columns": ["quantity"], "sample_column": "shop", "order_column": "date"}


def study(**options):
    return given(text(WIDE), metadata=text(ABOUT), **options)


@pytest.mark.parametrize(
    ("where", "samples"),
    [
        (["type=soil"], "a1 a2 b1"),
        (["Type == 'SOIL'"], "a1 a2 b1"),
        (["type!=blank|litter"], "a1 a2 b1 odd"),
        (["site!="], "a1 a2 b1 b2"),
        (["depth=20"], "b2"),
        (["depth>5", "site=A"], "a2"),
        (["day>=2024-02-02"], "a2 b2"),
        (["sample!=odd|blank"], "a1 a2 b1 b2"),
    ],
)
def test_where_keeps_samples(where, samples):
    assert study(where=where).table.samples == samples.split()


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("soil", "Write a condition"),
        ("kind=soil", "not a column"),
        ("type!=blnak", "'blnak', which is not in"),
        ("type>3", "cannot be compared"),
        ("depth>99", "No sample meets"),
    ],
)
def test_a_condition_that_cannot_be_meant_is_refused(where, words):
    with pytest.raises(InputError, match=words):
        study(where=[where])


def test_what_is_dropped_is_gone_from_the_result():
    result = unseen.analyze(text(WIDE), metadata=text(ABOUT), where="type=soil|litter", parts=["diversity"])
    assert (result.pooled.n, result.pooled.k) == (20, 3)
    assert not [name for name in ("mould", "blank", "odd") if name in result.model_dump_json()]


def test_pool_by_adds_samples_and_keeps_what_they_share():
    found = study(pool_by=["site"])
    assert by_sample(found) == {"A": [7, 4], "B": [4, 4, 1]}
    assert found.table.metadata == {"site": ["A", "B"]}
    assert "2 samples with no value in 'site'" in found.account.left_out
    assert study(pool_by=["site", "type"]).table.samples == ["A / soil", "B / soil", "B / litter"]


def test_rows_are_dropped_before_their_counts_are_checked():
    found = load(RECORDS, where=["quantity>0", "date<=2024-03-02"], **COUNTED)
    assert by_sample(found) == {"N": [6, 2], "S": [1]}
    assert (found.table.labels, found.table.timeline.count.sum()) == (["tea", "egg"], 9)
    assert "No row meets" in refusal(RECORDS, where=["quantity>99"], **COUNTED).detail


def test_rows_are_pooled_by_their_columns_and_their_samples_metadata():
    options = COUNTED | {"where": ["quantity>0"]}
    assert by_sample(load(RECORDS, pool_by=["till"], **options)) == {"1": [6, 6]}
    found = given(text(RECORDS), metadata=text("shop,town\nN,York\nS,Hull"), pool_by=["town", "date"], **options)
    assert found.table.samples == ["York / 2024-03-01", "Hull / 2024-03-02", "York / 2024-03-02", "Hull / 2024-03-03"]


def test_a_matrix_with_a_site_in_several_rows():
    content = "site,visit,oak,ash,elm\nH6,1,5,1,0\nH6,2,0,3,1\nK2,1,2,2,0\nK2,2,1,0,0"
    options = {"sample_column": "site", "count_columns": ["oak", "ash", "elm"], "orientation": "samples_in_rows"}
    assert by_sample(load(content, pool_by=["site"], **options)) == {"H6": [5, 4, 1], "K2": [3, 2]}
    assert len(load(content, where=["oak>1"], **options).samples) == 2
    assert by_sample(load(content, where=["visit=2"], **options)) == {"H6": [3, 1], "K2": [1]}


def test_rows_of_categories_and_shares():
    assert load(WIDE, where=["species!=mould"]).table.labels == ["oak", "ash", "elm"]
    assert "`pool_by`" in refusal(WIDE, pool_by=["species"]).detail
    shares, about = text("species,x,y\noak,62.5,0\nash,25,80\nelm,12.5,20"), {"x": {"g": "a"}, "y": {"g": "a"}}
    assert by_sample(given(shares, metadata=about, totals=[8, 5], pool_by=["g"])) == {"a": [6, 5, 2]}


def test_two_spellings_in_a_condition_are_asked_about():
    content = "habitat,species,count\nwood,oak,5\nWood,ash,1\nfen,elm,2"
    options = {"where": ["habitat=wood"], "label_columns": ["species"], "roles": ["1=ignored"]}
    question = refusal(content, **options)
    assert load(content, **options, **offered(question, "the same")).table.labels == ["oak", "ash"]
    assert load(content, **options, **offered(question, "different")).table.labels == ["oak"]


def test_among_several_files():
    files = [text(f"species,stage,count\noak,{stage},5\nash,young,1\nelm,young,2", f"{stage}.csv") for stage in "ab"]
    options = {"label_columns": ["species"], "count_columns": ["count"], "roles": ["2=ignored"]}
    assert by_sample(given(files, where=["stage!=a"], **options)) == {"a": [2, 1], "b": [5, 2, 1]}
    assert by_sample(given(files, where=["stage=a"], **options)) == {"sample": [5]}
    with pytest.raises(InputError, match="'c', which is not in"):
        given(files, where=["stage!=c"], **options)


@pytest.mark.parametrize("seed", range(5))
def test_the_counts_are_those_of_pandas(seed):
    choose = np.random.default_rng(seed).choice
    sizes = {"site": 4, "trap": 3, "season": 2, "species": 12}
    frame = pd.DataFrame({name: [f"{name}{i}" for i in choose(size, 200)] for name, size in sizes.items()})
    frame["count"] = 1 + choose(9, 200)
    options = {"label_columns": ["species"], "count_columns": ["count"], "sample_column": "trap"}
    table = given(frame, where=["count>=3", "trap!=trap1"], pool_by=["site", "season"], **options).table
    sums = frame.query("count >= 3 and trap != 'trap1'").groupby(["site", "season", "species"])["count"].sum()
    cells = table.counts.todok().items()
    assert {(*table.samples[row].split(" / "), table.labels[column]): n for (row, column), n in cells} == sums.to_dict()


def test_dates_that_read_either_way_round_are_asked_about():
    counts, about = {"a": {"oak": 2}, "b": {"ash": 3}}, {"a": {"day": "01/06/2024"}, "b": {"day": "06/01/2024"}}
    with pytest.raises(InputError, match="date_order"):
        given(counts, metadata=about, where=["day<2024-03-01"])
    for order, kept in (("day_first", "b"), ("month_first", "a")):
        assert given(counts, metadata=about, where=["day<2024-03-01"], date_order=order).table.samples == [kept]
