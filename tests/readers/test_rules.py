"""For each rule, a table that is read rightly with it and not without it."""

import pytest

from tests.readers.files import ORDERS, UNIQ, load, read_values
from unseen.errors import InputError
from unseen.readers.inputs import Source
from unseen.readers.rules import scoring

ASKED = "asked"


def table(header, rows):
    return "\n".join([header] * bool(header) + [",".join(map(str, row)) for row in rows])


def names(prefix, number):
    return ",".join(prefix + letter for letter in "abcdefghijklmnopqrstuvwxyz"[:number])


TEN = range(10)
# Samples (or units), items and categories.
EXAMPLES = {
    "named_as_something_else": ("id,count\n1,10\n2,4\n7,1", (1, 15, 3)),
    "in_the_midst_of_counts": (
        table(f"site,{names('u', 6)},age,{names('v', 6)}", [["A", *[2] * 13], ["B", *[1] * 13]]),
        (2, 39, 13),
    ),
    "day_beside_night": ("Species,Day,Night,Dusk\noak,5,1,0\nash,2,2,7", (3, 17, 2)),
    "row_numbers": ("Sl,x,y\n1,5,0\n2,1,3\n3,1,1\n4,0,9\n5,1,0\n6,0,1\n7,1,0\n8,0,1\n9,1,0\n10,0,1", (2, 26, 10)),
    "leading_codes": ("part,x,y\n85123A,5,0\n71053,1,3\n22752,1,1", (2, 11, 3)),
    "key_before_the_labels": ("plot,tree,species,dbh\n1,1,oak,12.5\n1,2,oak,30\n2,1,ash,11", (2, 3, 2)),
    "serial_numbers": (table("", [["2024-03-01", "ab"[i % 2], 7 + i] for i in TEN]), (1, 10, 2)),
    "cut_off_from_the_counts": (
        table(
            f"site,foo,soil,use,{names('u', 15)}",
            [["A", 70, "clay", "hay", *[2] * 15], ["B", 9, "sand", "hay", *[1] * 15]],
        ),
        (2, 45, 15),
    ),
    "years": ("species,first,x,y\noak,2019,5,0\nash,1998,1,3\nelm,2004,1,1", (2, 11, 3)),
    "apart_from_the_taxa": ("site,litter,Abax_ater,Amara_aenea,Nebria_salina\nA,85,5,0,1\nB,40,1,3,0", (2, 10, 3)),
    "odd_one_out": (
        table(f"site,sta,{names('u', 6).upper()}", [[f"s{i}", 90 - i * i, 2, 0, 0, i % 2, 0, 0] for i in TEN]),
        (10, 25, 2),
    ),
    "padded_with_zeros": ("product,buyer,foo\na,0172,5\nb,0955,1\nc,6097,1", (1, 7, 3)),
    "decimals_beside_whole_numbers": ("site,oxy,oak,ash\nA,6.4,5,0\nB,7.7,1,3\nC,9.1,0,1", (3, 10, 2)),
    "often_negative": ("site,gx,oak,ash\nA,-6,5,0\nB,-7,1,3\nC,9,0,1", (3, 10, 2)),
    "nameless_in_the_margin": ("species,x,y,\noak,5,0,71\nash,1,3,14\nelm,1,1,14", (2, 11, 3)),
    "numbers_are_counts": ("14\n6", (1, 20, 2)),
    "words_are_items": ("oak\nash\noak", (1, 3, 2)),
    "headed_as_counts": ("count\n1001\n2500\n1001\n7000\n2500\n1001", (1, 15003, 6)),
    "identifiers_that_repeat": ("user_id\n3\n7\n3\n3", (1, 4, 2)),
    "codes_among_the_numbers": ("007\n07\n007\n7", (1, 4, 3)),
    "large_numbers_that_repeat": ("10023\n10045\n10023\n20011\n10023\n10045\n30000\n10023", (1, 8, 4)),
    "codes_handed_out_in_turn": ("".join(f"{i}\n1\n" for i in range(1, 26)), (1, 50, 25)),
    "alternating_pairs": ("1 10 2 4 3 0 4 0 5 0 7 1", (1, 25, 15)),
    "histogram_of_one_row": (Source(b"1\t50000\n", "library.hist"), (1, 50000, 50000)),
    "headed_as_frequencies": ("j,nj\n1,2\n2,9\n3,5", (1, 35, 16)),
    "counts_of_counts": ("count,species\n1,10\n2,4\n7,1", (1, 25, 15)),
    "expected_to_be_a_histogram": (Source(b"1\t40\n2\t12\n3\t5\n4\t1\n5\t1", "library.hist"), (1, 88, 59)),
    "one_is_named_as_labels": (",0\n0,5\n1,3\n2,1", (1, 9, 3)),
    "codes_are_labels": ("85123A,2304\n71053,3\n22752,1", (1, 2308, 3)),
    "only_the_second_is_named_as_counts": ("part,count\n9,2\n4,7\n6,1", (1, 10, 3)),
    "twin_names": ("site1,site2\n1,10\n2,4\n7,1", (2, 25, 3)),
    "ordered_like_a_histogram": ("1\t10\n2\t4\n7\t1", (1, 25, 15)),
    "could_be_a_ranking": ("1,40\n2,12\n3,5\n4,1\n5,1", ASKED),
    "noise_beside_rising_numbers": (table("", [[i, [1, 90, 2][i % 3]] for i in range(1, 31)]), (1, 930, 30)),
    "counted_by_uniq": (UNIQ, (1, 9, 3)),
    "two_columns_in_no_order": ("5,0\n1,3\n1,1", (2, 11, 3)),
    "headed_as_a_frequency_table": ("count,categories,percent\n1,10,66.7\n2,4,26.7\n7,1,6.7", (1, 25, 15)),
    "called_count": ("sequence,Count,Good reads\nTGT,40,2210\nTGC,1,55", (1, 41, 2)),
    "named_as_counts": ("species,foo,reads\noak,70,5\nash,9,1\nelm,8,1", (1, 7, 3)),
    "named_as_a_number": ("site,species,n,foo\nA,oak,5,2\nA,ash,1,1\nB,oak,3,2", (2, 9, 2)),
    "the_only_numbers": ("oak,3\nash,2\nelm,1", (1, 6, 3)),
    "numbers_beside_distinct_labels": ("Species,No.\noak,5\nash,3\nelm,1", (1, 9, 3)),
    "holds_fractions": ("product,sales,units\na,10.5,3\nb,7.25,1", (1, 4, 2)),
    "quantity_on_an_order_line": (ORDERS, (1, 3, 2)),
    "count_seldom_given": (
        table(f"species,{names('u', 8)},count", [[s, *"qrstuvwz", n] for s, n in zip("aab", [9, "", ""], strict=True)]),
        (1, 3, 2),
    ),
    "counts_of_other_things": (
        table(f"species,{names('u', 5)},views,likes count,photos count", [[s, *"qrsuv", 9, 2, 1] for s in "aab"]),
        (1, 3, 2),
    ),
    "each_row_is_an_item": ("1700000001,a\n1700000002,b\n1700000005,a\n1700000009,a", (1, 4, 2)),
    "several_columns_of_numbers": ("species,x,y\noak,5,0\nash,1,3", (2, 9, 2)),
    "too_many_to_be_measurements": (f"species,{names('u', 5)},reads\noak,5,0,1,2,0,8\nash,1,3,0,0,1,5", (6, 26, 2)),
    "counts_named_alike": ("species,count 2019,count 2020\noak,5,0\nash,1,3", (2, 9, 2)),
    "first_column_names_the_rows": (
        "bug,species,x,y\nb1,oak,5,0\nb2,oak,1,3\nb3,ash,1,1\nb4,elm,0,1\nb5,fir,1,0\nb6,yew,1,0",
        (2, 14, 6),
    ),
    "named_as_features": ("species,otu\noak,o1\noak,o2\noak,o1", (1, 3, 2)),
    "named_as_taxa": ("who,what,species\nann,x,oak\nbo,y,oak\ncy,z,oak\ncy,z,ash", (1, 4, 2)),
    "named_as_items": ("who,product\nann,tea\nbo,tea\ncy,tea\ncy,jam", (1, 4, 2)),
    "holds_latin_names": (table("who,what", [["ab"[i % 2], f"Apis {'cdef'[i % 4]}erana"] for i in TEN]), (1, 10, 4)),
    "first_of_its_kind": ("scientific name,common name\nQ robur,oak\nQ petraea,oak\nQ robur,oak", (1, 3, 2)),
    "path_of_ranks": ("family,genus\nF,a\nF,b\nF,a\nG,a", (1, 4, 3)),
    "epithet_needs_its_genus": ("genus,species\nQuercus,alba\nSalix,alba\nSalix,alba", (1, 3, 2)),
    "path_of_levels": ("category,item,n\nF,a,5\nF,b,1\nG,a,2", (1, 8, 3)),
    "identifiers_of_counts": ("id,colour,count\nk7,red,5\nk9,red,1\nk4,blue,1", (1, 7, 3)),
    "samples_name_the_rows": ("who,plot,oak,ash\nann,7,5,0\nann,4,1,3\nann,9,0,1", (3, 10, 2)),
    "words_before_counts": ("F,a,5\nF,b,1\nG,c,2\nG,d,1", (1, 9, 4)),
    "crossed_with_samples": ("north,oak,5\nnorth,ash,1\nnorth,elm,1\nsouth,ash,3\nsouth,elm,1", (2, 11, 3)),
    "could_be_a_label": ("site,what\nA,oak\nA,oak\nA,ash", (1, 3, 2)),
    "samples_of_bare_counts": ("sample,count\nA,5\nA,1\nA,1\nB,3\nB,1", (2, 7, 3)),
    "items_never_repeat": (table("barcode,product", [[f"b{i}", "tj"[i % 2]] for i in TEN]), (1, 10, 2)),
    "hardly_varies": (table("where,what", [["here", "tj"[i % 2]] for i in TEN]), (1, 10, 2)),
    "mostly_empty": (table("sku,product", [["k" * (i == 0), "tj"[i % 2]] for i in TEN]), (1, 10, 2)),
    "named_as_samples": ("site,species,count\nA,oak,5\nB,ash,3", (2, 8, 2)),
    "named_as_groups": ("habitat,species\nwood,oak\nwood,oak\nhedge,ash", (2, 3, 2)),
    "crossed_with_categories": ("where,species,n\nA,oak,5\nA,ash,1\nB,oak,3\nB,ash,1", (2, 10, 2)),
    "one_category_in_many_units": ("quadrat,fern\nq1,0\nq2,1\nq3,0\nq4,1", (4, 2, 1)),
    "samples_in_the_metadata": ((",x,y\na,5,0\nb,1,3\nc,1,1", {name: {"soil": "clay"} for name in "abc"}), (3, 11, 2)),
    "names_like_samples": (",x,y\nPlot 1,5,0\nPlot 2,1,3\nPlot 3,1,1", (3, 11, 2)),
    "names_like_categories": (",OTU_1,OTU_2\na,5,0\nb,1,3\nc,1,1", (3, 11, 2)),
    "corner_names_samples": ("site,x,y\na,5,0\nb,1,3\nc,1,1", (3, 11, 2)),
    "corner_names_categories": ("species,x,y,z\na,5,0,1\nb,1,3,1", (3, 11, 2)),
    "rows_have_a_taxonomy": (",x,y,z,taxonomy\na,5,0,1,B;F\nb,1,3,1,B;P", (3, 11, 2)),
    "fewer_samples_than_categories": (",x,y\na,5,0\nb,1,3\nc,1,1", (2, 11, 3)),
    "samples_are_alike_in_size": (
        table(
            f",{names('u', 6)}",
            [[f"r{'abcdefghijkl'[i]}", 300 + (-1) ** i, 40, 9, 1, int(i < 3), int(i < 1)] for i in range(6)],
        ),
        (6, 2104, 6),
    ),
    "bare_matrix": ('"","V1","V2","V3"\n"1",5,0,1\n"2",1,3,0\n"3",1,1,1\n"4",0,0,2', (3, 15, 4)),
    "one_row_is_one_sample": ("item,oak,ash\nall,5,3", (1, 8, 2)),
}


def outcome(example):
    try:
        if isinstance(example, tuple):
            found = read_values(Source(example[0].encode()), metadata=example[1])
        else:
            found = load(example) if isinstance(example, str) else read_values(example)
    except InputError as error:
        return ASKED if error.readings else error.detail
    whole = found.pooled or found.samples[0]
    return whole.units or len(found.samples), whole.table.n, whole.table.k


def test_every_rule_has_an_example():
    assert sorted(EXAMPLES) == sorted(rule.name for rule in scoring.RULES)


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_rule_is_needed(name, monkeypatch):
    example, expected = EXAMPLES[name]
    assert outcome(example) == expected
    monkeypatch.setattr(scoring, "RULES", [rule for rule in scoring.RULES if rule.name != name])
    assert outcome(example) != expected
