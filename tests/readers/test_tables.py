"""Several samples, totals, records, logs, incidence and hierarchies."""

import pytest

from tests.readers.files import (
    LONG,
    ORDERS,
    TWO_SAMPLES,
    WIDE,
    by_sample,
    codes,
    counts,
    load,
    offered,
    refusal,
    spread,
)
from unseen.readers.tally import LEVEL


@pytest.mark.parametrize(
    "text",
    [
        WIDE,
        LONG,
        "site,oak,ash,elm\nnorth,5,1,1\nsouth,0,3,1",
        '"","oak","ash","elm"\n"north",5,1,1\n"south",0,3,1',
        '"north" "south"\n"red oak" 5 0\n"ash" 1 3\n"elm" 1 1',
        "north\tsouth\noak\t5\t0\nash\t1\t3\nelm\t1\t1",
        "north,south,\noak,5,0\nash,1,3\nelm,1,1",
        "Species,Common name,north,south,Notes\nQ a,oak,5,,wet\nF b,ash,1,3,\nU c,elm,1,1,",
        "Site,Date,depth,Observer,oak,ash,elm\nnorth,1/5/2020,2.5,Bo,5,1,1\nsouth,2/5/2020,4,Al,-,3,1",
        "Sum of n,Column Labels,,\nRow Labels,north,south,Grand Total\noak,5,,5\nash,1,3,4\nelm,1,1,2\n"
        "Grand Total,7,4,11",
        "species,north,south,Total reads\noak,5,0,5\nunclassified,9,9,18\nash,1,3,4\nelm,1,1,2",
        "# featureCounts\nGeneid\tChr\tStart\tLength\tnorth\tsouth\ng1\t1;1\t11;12\t17\t5\t0\n"
        "g2\t1\t100\t13\t1\t3\ng3\t1\t300\t68\t1\t1",
        "index,k__B;p__F,k__B;p__P,k__A;__,diet\nnorth,5.0,1.0,1.0,hay\nsouth,0.0,3.0,1.0,oats",
        "site,species,count\nnorth,oak,5\n,ash,1\n,elm,1\nsouth,ash,3\n,elm,1",
        "site,species\n" + "north,oak\n" * 5 + "north,ash\nnorth,elm\nsouth,elm\n" + "south,ash\n" * 3,
    ],
)
def test_ways_to_write_two_samples(text):
    dataset = load(text)
    assert by_sample(dataset) == TWO_SAMPLES
    assert (dataset.pooled.name, spread(dataset.pooled)) == ("(pooled)", [5, 4, 2])


@pytest.mark.parametrize(
    "names",
    [
        ["2019", "2020"],
        ["10% glucose", "EtOH 70%"],
        ["L1", "L2"],
        ["no fence", "fence"],
        ["01", "02"],
        ["10317.001", "10317.002"],
    ],
)
def test_sample_names_that_look_like_something_else(names):
    assert by_sample(load(WIDE.replace("north,south", ",".join(names)))) == dict(
        zip(names, TWO_SAMPLES.values(), strict=True)
    )


def test_a_table_and_its_transpose_agree_and_can_be_swapped():
    table, transpose = "otu,s1,s2\na,5,0\nb,1,3\nc,1,1", "otu,a,b,c\ns1,5,1,1\ns2,0,3,1"
    assert by_sample(load(table)) == by_sample(load(transpose)) == {"s1": [5, 1, 1], "s2": [3, 1]}
    swapped = load(table, **offered(load(table), "in rows"))
    assert by_sample(swapped) == {"a": [5], "b": [3, 1], "c": [1, 1]}
    assert offered(swapped, "in columns")["orientation"] == "samples_in_columns"


def test_numbered_species_are_not_samples():
    rows = "".join(f"s{i},{i % 5},{i % 3}\n" for i in range(1, 70))
    assert list(by_sample(load(f"species,north,south\n{rows}"))) == ["north", "south"]


def test_a_square_table_with_no_hint_is_asked_about():
    answers = refusal(",a,b\nx,5,1\ny,0,3").readings[:2]
    assert [each.options["orientation"] for each in answers] == ["samples_in_columns", "samples_in_rows"]


def test_empty_and_like_named_samples_stay():
    assert by_sample(load("species,A,A,B\noak,1,2,0\nash,1,0,0")) == {"A": [1, 1], "A (2)": [2], "B": []}


@pytest.mark.parametrize(
    "text",
    [
        "count,A,B\n1,2,3\n2,1,0\n4,0,1",
        "sample,count,categories\nA,1,2\nA,2,1\nB,1,3\nB,4,1",
        "A: 1,1,2; B: 4,1,1,1",
        "sample,count\nA,1\nA,1\nA,2\nB,4\nB,1\nB,1\nB,1",
    ],
)
def test_samples_without_labels_are_not_pooled(text):
    dataset = load(text)
    assert by_sample(dataset) == {"A": [2, 1, 1], "B": [4, 1, 1, 1]}
    assert dataset.pooled is None
    assert codes(dataset) == ["not_pooled"]


@pytest.mark.parametrize(
    ("text", "kept", "all_rows"),
    [
        ("oak,5\nash,3\nTOTAL,8", [5, 3], [8, 5, 3]),
        ("Total,9\noak,5\nash,3", [5, 3], [9, 5, 3]),
        ("label,count\noak,5\nash,3\n,8", [5, 3], [8, 5, 3]),
        ("oak,5\nash,1\nA total,6\nelm,2\nfir,1\nB total,3\nSum,9", [5, 2, 1, 1], [9, 6, 5, 3, 2, 1, 1]),
        ("oak,50\nash,3\nelm,2\nfir,1\nyew,1\n合計,57", [50, 3, 2, 1, 1], [57, 50, 3, 2, 1, 1]),
        ("Unclassified,9\noak,5\nash,3", [5, 3], [9, 5, 3]),
    ],
)
def test_what_is_left_out_is_said_and_can_be_put_back(text, kept, all_rows):
    dataset = load(text)
    assert (spread(dataset.samples[0]), len(dataset.account.left_out)) == (kept, 1)
    restored = load(text, **offered(dataset, "Count "))
    assert (spread(restored.samples[0]), restored.account.left_out) == (all_rows, [])
    assert counts(text, **offered(restored, "Leave out")) == kept


def test_the_description_names_only_the_samples_that_were_read():
    dataset = load("species,A,B,Total\noak,5,1,6\nash,3,0,3\nelm,1,1,2")
    assert dataset.account.description.endswith("named by 'species'. 2 samples: 'A', 'B'.")


def test_words_that_sound_like_totals_are_counted():
    assert counts("word,count\nthe,50\nall,9\ntotal,4\nunidentified,2\nsum,1") == [50, 9, 4, 2, 1]


@pytest.mark.parametrize(
    "items",
    [
        ["oak", "ash", "oak"],
        ["Smith, Ann", "Lee, Bo", "Smith, Ann"],
        ["Route 66", "Route 1", "Route 66"] * 4,
        ["k__B;p__F", "k__B;p__P", "k__B;p__F"],
        ['"hello', "total", "#tag", 'world"', "total", "NA", "a, b"],
        ["85123A", "71053", "71053", "84406B", "22752", "22752", "21730", "84029G", "POST", "M", "22633", "22632"],
        ["10023", "10045", "10023", "20011", "10023", "10045", "30000", "10023"],
        ["007", "07", "007", "7"],
    ],
)
def test_a_log_keeps_its_order(items):
    order = list(dict.fromkeys(items))
    assert load("\n".join(items)).samples[0].timeline.category.tolist() == [order.index(item) for item in items]


def test_a_log_may_have_a_title_and_a_header():
    assert counts("Field notes\n\noak\nash\noak") == counts("Species\noak\nash\noak") == [2, 1]
    assert counts("name\noak\noak", header=False) == [2, 1]
    assert counts("3\n3\n1", layout="log") == [2, 1]


def test_a_long_log_is_coded_across_batches(monkeypatch):
    monkeypatch.setattr("unseen.readers.text.BLOCK_BYTES", 16)
    items = [f"w{i * i % 101}" for i in range(600)]
    order = list(dict.fromkeys(items))
    assert load("\n".join(items)).samples[0].timeline.category.tolist() == [order.index(item) for item in items]


def test_orders_are_counted_by_line_in_order_of_time():
    dataset = load(ORDERS)
    assert dataset.samples[0].timeline.category.tolist() == [1, 1, 0]
    assert dataset.account.categories_name == "SKUs"
    assert counts(ORDERS, **offered(dataset, "'Quantity'")) == [6, 6]


def test_measurements_are_not_counts():
    dataset = load("tag,species,height,dbh\n1,oak,1.5,12\n2,ash,3,30\n3,oak,4,11")
    assert by_sample(dataset) == {"sample": [2, 1]}
    assert dataset.account.left_out == ["the columns 'tag', 'height', 'dbh'"]


def test_records_with_unknown_columns_are_asked_about():
    text = "who,what\nann,x\nbo,y\nann,x\nann,y\nbo,x\nbo,x"
    assert counts(text, **offered(refusal(text), "'what'")) == [4, 2]
    assert "'who', 'what'" in refusal(text, label_columns=["when"]).detail


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-03-01", "2023-12-31", "2024-02-13"],
        ["01/03/2024", "31/12/2023", "13/02/2024"],
        ["3/1/24", "12/31/23", "2/13/24"],
        ["01.03.2024", "31.12.2023", "13.02.2024"],
        ["1 March 2024", "31-Dec-23", '"Feb 13, 2024"'],
        ["1/2/2024 1:00 PM", "1/2/2024 12:30 AM", "1/2/2024 11:00 AM"],
        ["2024-01-01T09:00:00-05:00", "2024-01-01T12:00:00+02:00", "2024-01-01T11:00:00Z"],
        ["1700000300", "1700000100", "1700000200"],
    ],
)
def test_dates_in_any_spelling(dates):
    text = "timestamp,species\n" + "".join(f"{date},{item}\n" for date, item in zip(dates, "aba", strict=True))
    assert load(text).samples[0].timeline.category.tolist() == [1, 0, 0]


def test_day_and_month_are_asked_about_only_where_it_matters():
    text = "date,species\n02/01/2024,a\n01/01/2024,a\n01/02/2024,b\n01/01/2024,a"
    error = refusal(text)
    assert load(text, **offered(error, "day first")).samples[0].timeline.category.tolist() == [0, 0, 0, 1]
    assert load(text, **offered(error, "month first")).samples[0].timeline.category.tolist() == [0, 0, 1, 0]
    in_order = "date,species\n01/01/2024,a\n02/01/2024,b\n01/02/2024,b"
    assert load(in_order).samples[0].timeline.category.tolist() == [0, 1, 1]
    assert "line 3, column 1" in refusal("date,species\n2024-01-01,a\n2024-02-30,a").detail


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("species,p1,p2,p3,p4\na,1,1,1,1\nb,0,1,1,0\nc,1,0,0,0\nd,0,0,1,0", {}),
        ("species,p1,p2,p3,p4\na,x,x,x,x\nb,,x,X,\nc,x,,,\nd,,,x,", {}),
        ("species,p1,p2,p3,p4\na,9,2,1,0.5\nb,0,4,1,0\nc,7,0,0,0\nd,0,0,3,0", {"incidence": True}),
        ("4,2,1,1", {"units": 4}),
        ("4,4,2,1,1", {"incidence": True}),
        ("count,categories\n1,2\n2,1\n4,1", {"units": 4}),
        ("4 1 2 2 1 4 1", {"layout": "frequencies"}),
        (
            "date,species\n"
            + "".join(
                f"2024-01-0{day} 1{i}:00,{s}\n" for i, (day, s) in enumerate(zip("112342313", "aaaaabbcd", strict=True))
            ),
            {"incidence": True},
        ),
    ],
)
def test_incidence(text, options):
    dataset = load(text, **options)
    assert [(sample.units, spread(sample)) for sample in dataset.samples] == [(4, [4, 2, 1, 1])]
    assert dataset.pooled is dataset.lineages is None


def test_incidence_frequencies_of_several_sites_start_with_their_units():
    dataset = load("site1,site2\n59,23\n33,13\n26,1\n1,NA", incidence=True)
    assert [(sample.units, spread(sample)) for sample in dataset.samples] == [(59, [33, 26, 1]), (23, [13, 1])]


def test_incidence_needs_enough_units():
    assert refusal("oak,2\nash,1", incidence=True).needs == "units"
    assert "only 3" in refusal("4,2,1,1", units=3).detail


@pytest.mark.parametrize(
    ("text", "paths", "levels"),
    [
        ("F/a,5\nF/b,1\nG/z,0\nG/a,2", [["F", "a"], ["F", "b"], ["G", "a"]], ()),
        ("family,genus,count\nF,a,5\nF,b,1\nG,a,2", [["F", "a"], ["F", "b"], ["G", "a"]], ("family", "genus")),
        ("category,item,n\nF,a,5\nF,b,1\nG,c,2", [["F", "a"], ["F", "b"], ["G", "c"]], ("category", "item")),
        ('{"F": {"a": 5, "b": 1}, "G": {"c/d": 2}}', [["F", "a"], ["F", "b"], ["G", "c/d"]], ()),
        (
            "OTU,S1,S2,Phylum,Class\no1,5,0,F,a\no2,0,1,F,a\no3,1,1,G,",
            [["F", "a"], ["F", "a"], ["G"]],
            ("Phylum", "Class"),
        ),
        (
            "OTU\tSize\tTaxonomy\no1\t5\tk__B(100);p__F(98);\no2\t1\tk__B(99);\no3\t2\tk__A(80);",
            [["k__B", "p__F", ""], ["k__B", ""], ["k__A", ""]],
            ("kingdom", "phylum"),
        ),
    ],
)
def test_hierarchies(text, paths, levels):
    lineages = load(text).lineages
    assert [path.split(lineages.separator) for path in lineages.paths] == paths
    assert (load(text).table.totals().tolist(), lineages.level_names) == ([5, 1, 2], levels)


def test_a_stray_slash_is_not_a_hierarchy():
    assert load("a,5\nb,4\nc,3\nd,2\nAC/DC,1").lineages is None
    assert load("family,genus,count\nF,a/b,5\nF,a,1").lineages.separator == LEVEL


def test_samples_that_are_spelled_nearly_alike_are_pointed_out():
    (note,) = load("site,species,count\nNorth,oak,5\nnorth,ash,1\nsouth,oak,3\nsouth,elm,2").account.notes
    assert note.code == "similar_labels"
    assert "'North', 'north'. Each spelling was counted as a sample" in note.message
