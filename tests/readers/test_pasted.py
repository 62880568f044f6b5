"""What people copy from consoles, pivot tables and notes, and the other outputs of the field's programs."""

import pandas as pd
import pytest

from tests.readers import files
from tests.readers.files import TWO_SAMPLES, by_sample, counts, load, offered, refusal

SERIES = pd.Series([5, 3, 1], pd.Index(["oak", "ash", "elm"], name="species"), name="count")
RULE = "+-----+---+\n"
ROWS = "| oak | 5 |\n| ash | 3 |\n| elm | 1 |\n"


@pytest.mark.parametrize(
    "text",
    [
        files.PSQL,
        " count \n-------\n     5\n     3\n     1\n(3 rows)\n",
        f"{RULE}| sp  | n |\n{RULE}{ROWS}{RULE}3 rows in set (0.00 sec)\n",
        "SPECIES COUNT(*)\n------- --------\noak 5\nash 3\nelm 1\n\n3 rows selected.\n",
        "┌────┬──┐\n│ sp │ n │\n│ varchar │ int64 │\n├────┼──┤\n" + ROWS.replace("|", "│") + "└────┴──┘\n",
        f"| sp | n |\n|:--|--:|\n{ROWS}| **Total** | **9** |\n",
        "sp | Freq. Percent Cum.\n---+---\noak | 5 55.56 55.56\nash | 3 33.33 88.89\nelm | 1 11.11 100\n"
        "---+---\nTotal | 9  100.00\n",
        "# A tibble: 3 x 2\n  species n\n  <chr> <int>\n1 oak 5\n2 ash 3\n3 elm 1\n",
        str(SERIES),
        SERIES.to_json(orient="split"),
        pd.Series([5, 3, 1]).to_csv(),
        "array([5, 3, 1])",
        "[5 3 1]",
        "c(oak = 5L, ash = 3L, elm = 1L)",
        "Counter({'oak': 5, 'ash': 3, 'elm': 1})",
        "[('oak', 5), ('ash', 3), ('elm', 1)]",
        "oak 5, red ash 3, elm 1",
        "oak (5)\nash (3)\nelm (1)",
        "oak=5\nash=3\nelm=1",
        "oak x5\nash x3\nelm x1",
        files.UNIQ,
        "      3 200\n      1 403\n      5 502\n",
        "      5 Smith, A\n      3 Smith, B\n      1 Jones; C\n",
        "      5 oak\t100\n      3 ash\t200\n      1 elm\t300\n",
        "   1 oak    5\n   2 ash    3\n   3 elm    1\n",
        "Année;Espèce;Effectif\n2019;oak;3\n2019;ash;3\n2020;oak;2\n2020;elm;1",
        "visit,species,n\n1,oak,3\n1,ash,3\n2,oak,2\n2,elm,1",
        "species,count\noak,5\nash,3\nelm,1\nTotal individuals,9\nNumber of species,3",
        "species,count\noak,5\nash,3\nelm,1\nTotal,9\nShannon,0.94",
        "plot,oak,ash,elm,Total\np1,5,3,1,9",
        "species,count\noak,5\nash,3\nelm,1\nSource: survey,2019",
    ],
)
def test_three_counts(text):
    assert counts(text) == [5, 3, 1]


@pytest.mark.parametrize(
    "text",
    [
        "site north south\nspecies\noak 5 0\nash 1 3\nelm 1 1\n",
        "Sl,Species,north,south\n1,oak,5,0\n2,ash,1,3\n3,elm,1,1\n",
        *(
            f"x;north;south;{total}\noak;5;;5\nash;1;3;4\nelm;1;1;2\n{total};7;4;11\n"
            for total in ("Totale complessivo", "Eindtotaal", "Suma końcowa", "Общий итог", "総計", "Genel Toplam")
        ),
        files.EDITED_SHARED,
        files.KRAKEN_COMBINED,
        files.KRAKEN_COMBINED.replace("_all", " All").replace("\n", "\tchecked\n"),
        files.BRACKEN_COMBINED,
    ],
)
def test_two_samples(text):
    assert by_sample(load(text.encode("utf-8-sig"))) == TWO_SAMPLES


@pytest.mark.parametrize(
    "text",
    [
        "Error 404\nError 500\nError 404\nError 404",
        "Alien (1979)\nHeat (1995)\nAlien (1979)\nAlien (1979)",
        "user_id\n3\n7\n3\n3",
        "1700000001,a\n1700000002,b\n1700000005,a\n1700000009,a",
        "Name,Created at,Lineitem sku\n#1,2024-03-01,A\n#2,2024-03-02,B\n#3,2024-03-03,A\n#4,2024-03-04,A",
        "species,bill_length_mm,body_mass_g\na,39.1,3700\nb,40,3800\na,38.2,3250\na,41,3600",
    ],
)
def test_numbers_in_a_log_are_not_counts(text):
    assert counts(text) == [3, 1]


@pytest.mark.parametrize(
    "text", ["f1,3\nf2,2\nf7,1", "f1=3, f2=2, f7=1", "r,1,2,7\nNr,3,2,1", "      3 1\n      2 2\n      1 7\n"]
)
def test_frequency_tables(text):
    assert counts(text) == [7, 2, 2, 1, 1, 1]


def test_spaces_between_columns_are_not_thousands():
    assert counts("1 346\n2 157\n3 102\n") == [3] * 102 + [2] * 157 + [1] * 346


def test_a_short_ranking_is_asked_about_or_offered():
    tied = "1,40\n2,12\n3,5\n4,1\n5,1"
    assert counts(tied, **offered(refusal(tied), "Count by 'column 1'")) == [40, 12, 5, 1, 1]
    untied = "1,40\n2,12\n3,5"
    assert counts(untied, **offered(load(untied), "Count by 'column 1'")) == [40, 12, 5]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("species n\n<chr> <int>\n1 oak 5\n2 ash 3\n# i 54 more rows\n", "only some of the rows"),
        (f"{RULE}| sp | n |\n{RULE}{ROWS}{RULE}only showing top 3 rows\n", "only some of the rows"),
        (files.PSQL.replace(" 3\n", "-3\n"), "line 4"),
        ("Row Labels,n\nnorth,7\noak,5\nash,2\nsouth,4\nash,3\nelm,1\nGrand Total,11", "twice 'Grand Total'"),
        ("A\nspecies,count\noak,5\nash,1\nelm,2\nB\nspecies,count\nash,3\nelm,2\n", "line 7"),
        (files.KRAKEN_COMBINED.replace("\tS\t", "\t").replace("\tR\t", "\t"), "columns moved or removed"),
        ("c(1:5)", "'1:5'"),
    ],
)
def test_refusals(text, words):
    assert words in str(refusal(text))


def test_words_that_sound_like_statistics_are_counted():
    assert counts("word,count\nthe,9\nof,4\nsource,2\nmean,1") == [9, 4, 2, 1]


def test_numbers_as_sample_names():
    assert list(by_sample(load("Käfer,2015,2021\na,5,0\nb,1,3\nc,1,1"))) == ["2015", "2021"]
    text = "Bird,2019\na,5\nb,3\nc,1"
    assert counts(text, **offered(load(text), "is a header")) == [5, 3, 1]
    text = "year,species,count\n2019,a,3\n2019,b,1\n2020,a,4"
    assert by_sample(load(text, **offered(load(text), "each 'year'"))) == {"2019": [3, 1], "2020": [4]}


def test_a_checklist_of_y_and_n():
    dataset = load("species,t1,t2,t3\na,Y,Y,N\nb,N,Y,N\nc,Y,Y,Y\nd,N,N,Y\n")
    assert (dataset.samples[0].units, files.spread(dataset.samples[0])) == (3, [3, 2, 1, 1])


def test_other_kraken_files():
    assert counts(files.KRAKEN_UNIQ) == [5, 2]
    assert counts("".join(line for line in files.KRAKEN_UNIQ.splitlines(True) if "root" not in line)) == [5, 2]
    assert counts(files.KRAKEN_OUTPUT) == [2, 1]
    rows = [line.split("\t") for line in files.KRAKEN.splitlines()]
    for separator in ("\t", "  "):
        assert counts("\n".join(separator.join([*row[:3], "900", "80", *row[3:]]) for row in rows)) == [9, 4, 1]


def test_thousands_in_a_list_with_spaces_after_its_commas():
    assert files.counts("1,204, 860, 312, 95, 2, 1") == [1204, 860, 312, 95, 2, 1]
    assert files.counts("1,204,860,312,95,2,1") == [860, 312, 204, 95, 2, 1, 1]
