"""One sample: bare counts, labels with counts, and frequency tables."""

from collections import Counter

import numpy as np
import pytest

from tests.readers.files import by_sample, codes, counts, load, offered, refusal


@pytest.mark.parametrize(
    "text",
    [
        "2304\n3\n1\n",
        "count\n2304\n3\n1",
        "2.3040e+03\n3.0000e+00\n1.0000e+00\n",
        "2,304\n3\n1\n",
        "2 304\n3\n1\n",
        "2'304\n+3\n1.\n",
        "2304,0\n3,0\n1,0\n",
        "2304.000\n3.000\n1.000\n",
        ' "2304" \n\n  3\t\n1\n',
        "2304, 3, 1",
        "2304;3;1",
        "2304 3 1",
        "2304,3,\n1",
        "My survey\n2304,3,1",
        "# made today\n2304\n# checked\n3\nNA\n1",
        "```\n2304\n3\n1\n```\n",
        "x <- c(2304, 3, 1)",
        "[1] 2304    3\n[3]    1",
        "[2304, 3, 1]",
        "oak,2304\nash,3\nelm,1",
        'label,count\n"oak, red","2,304"\n"two\nlines",3\n12" pizza,1',
        "sep=;\nArt;Anzahl\nEiche;2.304\nEsche;3\nBuche;1",
        "red oak 2304\nash 3\nelm sp 2 1",
        "   2304 the cat\n      3 dog\n      1 a b c",
        "   2304 OTU 17\n      3 OTU 4\n      1 OTU 9",
        "label count\nOTU 17 2304\nOTU 4 3\nOTU 9 1",
        "oak:2304\nash:3\nelm:1",
        "oak: 2304, ash: 3, elm: 1",
        "oak,2304,ash,3,elm,1",
        "#python,2304\n#1,3\n#ff0000,1",
        "k__B;p__F,2304\nk__B;p__P,3\nk__A;p__E,1",
        "| species | count |\n|---|---:|\n| oak | 2304 |\n| ash | 3 |\n| elm | 1 |",
        "Survey, by Ann\nYear,2024\n\nspecies,count\n,(n)\noak,2304\nash,3\nelm,1\nSource: me",
        "rank,word,frequency,percent\n1,the,2304,99.8\n2,of,3,0.1\n3,zoo,1,0.04",
        '"","species","n"\n"1","oak",2304\n"2","ash",3\n"3","elm",1',
        "abundance,species\n2304,oak\n3,ash\n1,elm",
        "species,2019\noak,2304\nash,3\nelm,1",
        "oak,ash,elm\n2304,3,1",
        "oak,2300\nash,3\noak,4\nelm,1",
        "sku,count\n007,2304\n7,3\n7.0,1",
        "sku,count\nNA,2304\nnull,3\nNaN,1",
        "85123A,2304\n71053,3\n22752,1",
    ],
)
def test_ways_to_write_three_counts(text):
    assert counts(text) == [2304, 3, 1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("5\n\n3\n-1\n", ["negative", "line 4", "'-1'"]),
        ("\n\n5\r\n2.5\r\n1", ["whole numbers", "line 4", "'2.5'", "raw counts"]),
        ("5\nabc\n3", ["not a number", "line 2", "'abc'"]),
        ("5,3,x,1", ["line 1, column 3"]),
        ('label,count\n"a\nb",1\nc,x\nd,1', ["line 4, column 2", "'x'"]),
        ("a,5\nb,x", ["line 2, column 2"]),
        ("label,count\na,x\nb,3", ["line 2, column 2"]),
        ("oak,#DIV/0!\nash,3\nelm,1", ["line 1, column 2"]),
        ("label,count\na,1,234\nb,5", ["line 2", "quotes"]),
        ("5\n1e16", ["line 2", "above"]),
        ("count,categories\n,9\n2,3", ["line 2, column 1", "empty"]),
        ("species,count,,species,count\noak,5,,ash,3\nash,1,,elm,1", ["not clear", "'count'"]),
        ("", ["no data"]),
        (" \n\t\n", ["no data"]),
        ("# nothing", ["no data"]),
        ("label,count", ["no rows"]),
        ("Dear Ann\nsee you soon", ["no counts"]),
        (b"%PDF-1.7\n", ["PDF"]),
        (b"\x00\x01\x02", ["not text"]),
    ],
)
def test_refusals_name_the_cause_and_place(text, words):
    detail = refusal(text).detail
    assert [word for word in words if word not in detail] == []


def test_lines_are_numbered_across_blocks():
    rows = '"a\nb",1\n\n' * 60_000
    assert "line 180002, column 2" in refusal(f"label,count\n{rows}c,x\n", count_columns=["count"]).detail


def test_digits_of_every_length_are_exact():
    values = [int("918273645546372"[:length]) for length in range(14, 0, -1)]
    assert counts("\n".join(map(str, values))) == values
    assert counts("\n".join(f"{value}.0" for value in values)) == values


def test_zeros_are_dropped_and_reported():
    dataset = load("0,0,0")
    assert by_sample(dataset) == {"sample": []}
    assert dataset.account.left_out == ["3 categories with a count of zero"]


def test_a_point_before_three_digits_is_asked_about():
    error = refusal("1.234\n56\n7")
    assert "line 1" in error.detail
    assert counts("1.234\n56\n7", **offered(error, "thousands")) == [1234, 56, 7]


@pytest.mark.parametrize(
    "text",
    [
        "1\t10\n2\t4\n7\t1",
        "count,categories\n7,1\n1,10\n2,4",
        "CATEGORIES;COUNT\n10;1\n4;2\n1;7",
        "count,categories,percent,remarks\n1,10,66.7,\n2,4,26.7,ok\n7,1,6.7,ok",
        "j n_j\n1 10\n2 4\n7 1",
        "abundance,frequency\n1,10\n2,4\n7,1",
        "count,species\n0,99\n1,10\n2,4\n3,0\n7,1",
        "     10 1\n      4 2\n      1 7",
        '"","Var1","Freq"\n"1","1",10\n"2","2",4\n"3","7",1',
        "1:10, 2:4, 7:1",
        "1 10 2 4 3 0 4 0 5 0 7 1",
    ],
)
def test_frequency_tables(text):
    assert load(text).samples[0].table.pairs() == [(1, 10), (2, 4), (7, 1)]


@pytest.mark.parametrize("header", ["count,categories", "abundance,species", "times,taxa", "j,categories"])
@pytest.mark.parametrize("rows", [6, 10, 25])
def test_a_frequency_table_without_gaps_is_not_a_numbered_list(header, rows):
    pairs = [(count, 120 // count) for count in range(1, rows + 1)]
    text = header + "".join(f"\n{count},{categories}" for count, categories in pairs)
    assert load(text).samples[0].table.pairs() == pairs


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,count\n1,10\n2,4\n7,1", {"sample": [10, 4, 1]}),
        ("species,count\n1,10\n2,4\n7,1", {"sample": [10, 4, 1]}),
        ('"","x"\n"1",10\n"2",4\n"3",1', {"sample": [10, 4, 1]}),
        ("10023,5\n10045,1\n20011,3\n30000,1\n10001,9", {"sample": [9, 5, 3, 1, 1]}),
        ("count,species,notes\n1,101,\n2,102,wet\n7,103,", {"sample": [7, 2, 1]}),
        ("site1,site2\n1,10\n2,4\n7,1", {"site1": [7, 2, 1], "site2": [10, 4, 1]}),
    ],
)
def test_two_columns_that_are_not_a_frequency_table(text, expected):
    assert by_sample(load(text)) == expected


def test_a_frequency_table_may_have_its_species_first():
    pairs = [(count, 120 // count) for count in range(1, 11)]
    text = "species,abundance" + "".join(f"\n{categories},{count}" for count, categories in pairs)
    assert load(text).samples[0].table.pairs() == pairs
    answers = refusal("species,abundance\n90,1\n40,2\n9,3\n1,7\n1,30").readings[:2]
    assert {answer.options["layout"] for answer in answers} == {"frequencies", "table"}


@pytest.mark.parametrize(
    ("header", "row"),
    [('"",abundance,species', "{0},{0},{1}"), ("count,species,notes", "{0},{1},seen"), ("n,species", "{0},{1}")],
)
def test_falling_numbers_that_could_be_codes_of_species_are_asked_about(header, row):
    pairs = [(count, 120 // count) for count in range(1, 26)]
    text = "\n".join([header, *(row.format(*pair) for pair in pairs)])
    (answer,) = (each for each in refusal(text).readings[:3] if each.options["layout"] == "frequencies")
    assert load(text, **answer.options).samples[0].table.pairs() == pairs


def test_long_columns_of_numbers_are_told_apart():
    values = (np.random.default_rng(0).zipf(1.5, 3000) % 10**6 + 1).tolist()
    ranked = sorted(values, reverse=True)
    histogram = sorted(Counter(values).items())

    def lines(rows):
        return "".join(f"{left},{right}\n" for left, right in rows)

    assert counts(lines(histogram)) == counts("x,y\n" + lines(histogram)) == ranked
    assert counts(lines(enumerate(values, 1))) == ranked
    answers = refusal(lines(enumerate(ranked, 1))).readings[:2]
    assert [answer.options["layout"] for answer in answers] == ["frequencies", "table"]
    assert counts("\n".join(str(value + 100) for value in ranked)) == [value + 100 for value in ranked]


def test_two_columns_that_could_be_anything_are_asked_about():
    text = "1,2\n2,9\n3,1\n4,5"
    error = refusal(text)
    assert load(text, **offered(error, "table: counts in 'column 1'")).samples[0].table.n == 43
    assert counts(text, **offered(error, "Count by 'column 1'")) == [9, 5, 2, 1]
    assert by_sample(load(text, **offered(error, "Samples are in columns")))["column 1"] == [4, 3, 2, 1]


def test_a_line_is_pairs_only_if_chance_cannot_explain_it():
    assert len(counts("1,1,2,3,3,4,5,6,40,900")) == 10
    error = refusal("1 10 2 6 3 1 4 2")
    assert counts("1 10 2 6 3 1 4 2", **offered(error, "Each number")) == [10, 6, 4, 3, 2, 2, 1, 1]
    assert load("1 10 2 6 3 1 4 2", **offered(error, "Pairs")).samples[0].table.k == 19


@pytest.mark.parametrize(
    "text",
    [
        "52.5,30.0,12.5,2.5,2.5",
        "0.525\n0.3\n0.125\n0.025\n0.025",
        "52,5\n30,0\n12,5\n2,5\n2,5",
        "a;52,5%\nb;30%\nc;12,5%\nd;2,5%\ne;2,5%",
    ],
)
def test_shares_need_a_total(text):
    error = refusal(text)
    assert error.needs == "total"
    assert offered(error, "total") == {"total": 40}
    assert counts(text, total=40) == [21, 12, 5, 1, 1]
    assert "rebuilt_from_proportions" in codes(load(text, total=40))


def test_a_total_that_does_not_fit_is_never_rounded_away():
    assert "21.52 items" in refusal("52.5,30.0,12.5,2.5,2.5", total=41).detail
    assert "whole counts" in refusal("5,3,1", total=40).detail
    assert counts("33.3,33.3,33.3", total=3) == [1, 1, 1]


def test_a_common_factor_is_pointed_out_and_can_be_divided_out():
    text = "9000,4000,2000,1000,1000,1000"
    assert codes(load(text)) == ["common_factor"]
    divided = load(text, **offered(load(text), "Divide"))
    assert by_sample(divided) == {"sample": [9, 4, 2, 1, 1, 1]}
    assert offered(divided, "Do not") == {"divide_by": None}
    assert codes(load("14,6")) == []
    assert "not a multiple" in refusal(text, divide_by=7).detail


def test_labels_keep_their_spelling():
    dataset = load('label,count\n"a/007",1\n"a/""q"", é",2\nA/007,3')
    assert dataset.lineages.paths == ["a/007", 'a/"q", é', "A/007"]
    assert codes(dataset) == ["similar_labels"]
