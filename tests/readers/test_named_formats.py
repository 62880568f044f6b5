"""Picard, preseq, Darwin Core, 10x and Parquet, each by its own rules; and many files of one kind."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

import unseen
from tests.readers.files import by_sample, codes, load, refusal, zipped
from tests.readers.test_inputs import given, parquet, text
from unseen.errors import Question
from unseen.limits import Limits
from unseen.readers import read


def picard(every, drawn, libraries):
    metrics = "".join(f"{name}\t{pairs}\n" for name, pairs in libraries.items())
    rows = "".join(f"{size}.0\t{every.get(size, 0)}\t{drawn.get(size, 0)}\n" for size in sorted({*every, *drawn}))
    return (
        f"## METRICS CLASS\tpicard.sam.DuplicationMetrics\nLIBRARY\tREAD_PAIRS_EXAMINED\n{metrics}\n"
        f"## HISTOGRAM\tjava.lang.Double\nset_size\tall_sets\tnon_optical_sets\n{rows}"
    )


def test_optical_duplicates_waste_a_share_of_further_pairs():
    rng = np.random.default_rng(0)
    drawn = np.bincount(rng.integers(200_000, size=20_000), minlength=200_000)
    every = drawn + rng.binomial(drawn, 0.25)
    pairs = int(every.sum())
    report = picard(Counter(every[every > 0]), Counter(drawn[drawn > 0]), {"lib": pairs})
    result = unseen.analyze(text(report), additional=[4 * pairs], further=4 * pairs, at_least=1, parts=["forecast"])
    (sample,), truth = result.samples, np.count_nonzero(drawn[np.unique(rng.integers(200_000, size=80_000))] == 0)
    new = sample.forecast.predictions[0].new_categories
    assert (sample.name, sample.n, sample.k) == ("lib", pairs, np.count_nonzero(drawn))
    assert new.lower < truth < new.upper
    assert new.estimate == pytest.approx(truth, rel=0.04)
    assert sample.forecast.plan.further.new_categories == new
    assert sample.forecast.at_least[0].predictions[0].categories.estimate == pytest.approx(sample.k + new.estimate)


def test_a_picard_histogram_must_agree_with_its_report():
    assert "90 pairs, but the report examined 100" in refusal(picard({1: 90}, {1: 90}, {"A": 100})).detail
    found = load(picard({1: 90, 2: 5}, {1: 90, 2: 5}, {"A": 60, "B": 40}))
    assert (found.table.samples, codes(found)) == (["A + B"], ["pooled_libraries"])


@pytest.mark.parametrize("header", ["total_reads\tdistinct_reads", "TOTAL_READS\tEXPECTED_DISTINCT"])
def test_preseqs_curves_are_refused(header):
    assert "preseq's output" in refusal(f"{header}\n0\t0\n1000\t990\n2000\t1960").detail


def part(tag, kind, terms, attributes=""):
    fields = "".join(f'<field index="{i}" term="http://rs.tdwg.org/dwc/terms/{t}"/>' for i, t in enumerate(terms, 1))
    link = f'<{"id" if tag == "core" else "coreid"} index="0"/>'
    files = f"<files><location>{kind}.txt</location></files>"
    return f'<{tag} rowType="http://rs.tdwg.org/dwc/terms/{kind}" {attributes}>{files}{link}{fields}</{tag}>'


def archive(parts, **tables):
    meta = f'<archive xmlns="http://rs.tdwg.org/dwc/text/">{parts}</archive>'
    return zipped({"meta.xml": meta, **{f"{name}.txt": rows for name, rows in tables.items()}})


@pytest.mark.parametrize(
    ("attributes", "rows"),
    [
        ("", '1,"a, b",Pica pica,3,x\n2,,Apus apus,2,x\n3,,Pica pica,1,x'),
        ('fieldsTerminatedBy=";" ignoreHeaderLines="1"', "a;b;c;d;e\n1;;Pica pica;4;x\n2;;Apus apus;2;x"),
        (r'fieldsTerminatedBy="\t" fieldsEnclosedBy=""', '1\t"big\tPica pica\t4\tx\n2\t6"\tApus apus\t2\tx'),
    ],
)
def test_an_archive_is_read_as_its_meta_xml_says(attributes, rows):
    terms = ["occurrenceRemarks", "scientificName", "individualCount", "basisOfRecord"]
    found = load(archive(part("core", "Occurrence", terms, attributes), Occurrence=rows))
    assert (by_sample(found), found.table.labels) == ({"sample": [4, 2]}, ["Pica pica", "Apus apus"])


def test_absences_are_dropped_wherever_they_begin():
    rows = (
        "scientificName,occurrenceStatus\n" + "Pica pica,detected\n" * 2100 + "Apus apus,notDetected\nBubo bubo,ABSENT"
    )
    assert load(rows).table.labels == ["Pica pica"]


def test_every_event_is_a_sample_with_its_columns():
    parts = part("core", "Event", ["parentEventID", "habitat"])
    parts += part("extension", "Occurrence", ["scientificName", "individualCount", "occurrenceStatus"])
    content = archive(
        parts,
        Event="trip,,\ne1,trip,wood\ne2,trip,fen\ne3,trip,wood\ne4,trip,fen",
        Occurrence="e1,Pica pica,3,present\ne2,Apus apus,2,present\ne3,Bubo bubo,0,absent",
    )
    found = load(content)
    assert by_sample(found) == {"e1": [3], "e2": [2], "e3": [], "e4": []}
    assert found.table.metadata["habitat"] == ["wood", "fen", "wood", "fen"]
    assert by_sample(load(content, pool_by=["habitat"])) == {"wood": [3], "fen": [2]}
    assert by_sample(load(content, metadata_sheet="none")) == {"sample": [3, 2]}


def test_10x_clonotypes_are_matched_across_samples_only_by_their_sequences():
    def contigs(name, *junctions):
        rows = [f"c{i},c{i}_1,C,{nt},clonotype{i + 1}" for i, nt in enumerate(junctions)] * 2
        return text("\n".join(["barcode,contig_id,cdr3,cdr3_nt,raw_clonotype_id", *rows]), name)

    files = [contigs("a.csv", "TGT", "TGC"), contigs("b.csv", "TGA", "TGT")]
    assert given(files, clonotype="junction").table.labels == ["TGT", "TGC", "TGA"]
    assert (len(given(files).table.labels), codes(given(files))) == (4, ["clonotypes_by_sample"])
    assert given(files[0]).table.labels == ["clonotype1", "clonotype2"]


def test_parquets_bytes_are_text():
    assert load(parquet(pl.DataFrame({"species": [b"oak", b"ash", b"oak"]}))).table.labels == ["oak", "ash"]


def test_files_of_one_kind_are_guessed_once_and_their_labels_held_once(monkeypatch):
    monkeypatch.setattr("unseen.readers.text.BLOCK_BYTES", 2048)
    guesses, guess = [], read._from_found
    monkeypatch.setattr(read, "_from_found", lambda *given: guesses.append(1) or guess(*given))
    counts = np.random.default_rng(0).integers(9, size=(12, 2000))
    files = [
        text(f"otu\ts{i}\n" + "".join(f"otu{j}\t{n}\n" for j, n in enumerate(row)) + f"Total\t{row.sum()}", f"{i}.tsv")
        for i, row in enumerate(counts)
    ]
    table, _ = read.read(read.Inputs(files), read.ReadOptions(), Limits(max_labels_mb=1))
    assert (table.counts.toarray() == counts).all()
    assert len(guesses) == 1


def test_a_taxon_that_was_present_but_never_counted_is_asked_about():
    rows = "Pica pica,4,present\nPica pica,,present\nApus apus,2,present\nApus apus,1,present\nBubo bubo,,{}\n"
    sheet = "scientificName,individualCount,occurrenceStatus\n" + rows
    assert by_sample(load(sheet.format("absent"))) == by_sample(load("4\n3"))
    with pytest.raises(Question, match="Bubo bubo") as asked:
        load(sheet.format("present"))
    assert [(offer.items, offer.categories) for offer in asked.value.readings[:2]] == [(5, 3), (7, 2)]


@pytest.mark.parametrize("header", ["occurrenceID,order,scientificName,individualCount", "id,order,species,count"])
def test_rows_that_are_named_only_to_a_rank_count_at_that_rank(header):
    rows = ["Plecoptera,,3", "Diptera,,5", "Plecoptera,Perla marginata,1", "Odonata,,2", "Diptera,Tipula maxima,4"]
    rows += ["Diptera,sp.,10", "Odonata,sp.,20"] if header.startswith("occ") else ["Diptera,,10", "Odonata,,20"]
    sheet = "\n".join([header, *(f"o{at},{row}" for at, row in enumerate(rows))])
    table = load(sheet, rank="order", **({"label_columns": ["species"]} if header.startswith("id") else {})).table
    assert dict(zip(table.labels, table.totals(), strict=True)) == {"Plecoptera": 4, "Diptera": 19, "Odonata": 22}
