"""Kinds of real files that were once misread, each in small."""

import pytest

from tests.readers import files
from tests.readers.files import ASKED, codes, load, offered, outcome, read_values, refusal
from unseen.readers.inputs import Source

CELLS = (
    "barcode,is_cell,contig_id,chain,cdr3,reads,raw_clonotype_id\nA,True,A1,TRA,CA,900,c1\nA,True,A2,TRB,CB,800,c1\n"
    "B,True,B1,TRA,CA,70,c1\nC,True,C1,TRA,CD,60,c2\nD,False,D1,TRA,CE,5,None"
)
REQUEST = '10.0.0.{} - - [04/Mar/2024:09:10:2{} +0000] "GET {} HTTP/1.1" 200 1297 "-" "Demo (a b)"\n'
OCCURRENCES = (
    "o1\tLagopus muta\t3\tpresent\no2\tLagopus muta\t2\tpresent\no3\tPica pica\t1\tabsent\no4\tApus apus\t1\tpresent"
)
TERMS = ["occurrenceID", "scientificName", "individualCount", "occurrenceStatus"]
PLOTS = [("q1", "oak"), ("q1", "ash"), ("q2", "oak"), ("q3", "oak"), ("q3", "elm")]
KINDS = {
    "10x contigs": (CELLS, (1, 3, 2)),
    "AIRR by cell": (
        "cell_id,sequence_id,v_call,j_call,junction\nA,1,V,J,TG\nA,2,V,J,TC\nB,3,V,J,TC\nB,4,V,J,TG",
        (1, 2, 1),
    ),
    "AIRR by UMI": (
        "sequence_id,v_call,j_call,junction,duplicate_count,umi_count\n1,V,J,TG,54,9\n2,V,J,TC,7,1",
        (1, 10, 2),
    ),
    "immunoSEQ": ("nucleotide\taminoAcid\tcount (templates/reads)\tdIndex\nTG\tC\t25\t45\nTC\tC\t1\t-1", (1, 26, 2)),
    "Picard": (
        "## METRICS\nLIBRARY\tPAIRS\nx\t12\n\n## HISTOGRAM\tDouble\nset_size\tall_sets\toptical\n1.0\t8\t0\n2.0\t2\t1",
        (1, 12, 10),
    ),
    "mothur's simple summary": ("taxonomy\ttotal\tA\tB\nRoot\t9\t5\t4\nB;F;\t6\t4\t2\nB;P;\t3\t1\t2", (2, 9, 2)),
    "QIIME's samples": ("#OTU ID\tlength\tyear\no1\t9.0\t0.0\no2\t5.0\t1.0", (2, 15, 2)),
    "BIOM with no type": (files.biom_json().replace('"matrix_type": "sparse"', '"shape": [3, 2]'), (2, 11, 3)),
    "words that BIOM uses": ('{"rows": 5, "columns": 2, "data": 1, "shape": 1}', (1, 9, 4)),
    "presence in an artifact": (
        files.qza("FeatureTable[PresenceAbsence]", "feature-table.biom", files.biom_hdf5([1] * 5)),
        (2, 5, 3),
    ),
    "Darwin Core": ("\t".join(TERMS) + "\n" + OCCURRENCES, (1, 6, 2)),
    "access log": ("".join(REQUEST.format(i, i, path) for i, path in enumerate(["/", "/a?x=1", "/a", "/"])), (1, 4, 2)),
    "baskets": ("tea,milk,jam\nmilk\njam,tea\ntea\nmilk,tea,egg", (5, 10, 4)),
    "iNEXT Online": ("north 9 4 2 1 1 1 1\nsouth 5 1 1", (2, 19, 7)),
    "tuples": ("('tea', 9)\n('jam', 2)", (1, 11, 2)),
    "X for present": (
        "date,species,count,observers\n2024-03-01,coot,4,2\n2024-03-01,wren,X,2\n2024-03-02,jay,1,1",
        (1, 5, 2),
    ),
    "R's row numbers": ('"","plot","species"\n"1","e","oak"\n"2","e","oak"\n"3","w","ash"\n"4","w","oak"', (2, 4, 2)),
    "empty traps": ("date,species\n2024-03-01,vole\n2024-03-02,NA\n2024-03-03,vole\n2024-03-04,shrew", (1, 3, 2)),
    "empty quadrats": ("quadrat,a,b\nQ1,x,\nQ2,,\nQ3,x,x\nQ4,,\nSource: me,,", (4, 3, 2)),
    "presence by plot": ("quadrat,species\n" + "".join(f"{q},{s}\n" for q, s in PLOTS), (3, 5, 3)),
    "presence by species": (
        "quadrat,species\n" + "".join(f"{q},{s}\n" for q, s in sorted(PLOTS, key=lambda p: p[1])),
        (3, 5, 3),
    ),
    "a stray 2": ("species,a,b,c\nu,1,1,1\nv,1,2,1\nw,1,0,1\nz,0,1,1", ASKED),
    "summaries in any order": ("species,count\noak,5\nash,3\nelm,1\nSpecies richness,3\nTotal abundance,9", (1, 9, 3)),
    "a total by any name": ("site,beetles,a,b,c,d,e\nA,41,30,5,3,2,1\nB,12,9,0,1,1,1", (2, 53, 5)),
    "a total in a long table": (files.LONG + ",Total,11", (2, 11, 3)),
    "no-break spaces": ("product\nGreen tea\nGreen\u00a0tea\nOat milk", (1, 3, 2)),
    "a word list": ("the 90\nof 40\n# 7\nunclassified 2", (1, 139, 4)),
    "fields, not samples": ("name,foo,kind,use,bar,form,baz\na,5,x,y,3,z,1\nb,2,x,w,1,z,2\nc,1,v,w,2,z,1", ASKED),
    "a price at the end": ("2023-01-15 Rabat Phone 3500\n2023-01-20 Rabat Desk 1200\n2023-01-25 Fes Phone 3600", ASKED),
    "a count not taken": ("date,species,count\n2024-03-01,coot,4\n2024-03-01,wren,?\n2024-03-02,jay,1", (1, 5, 2)),
    "numbered species": ("site,cwd,sp1,sp2,sp3\nA,1,5,0,1\nB,2,1,3,0", ASKED),
    "a vague name": ("who,how,what,description,n\na,b,c,d,1\na,b,e,d,2\nf,g,c,d,1\nf,g,e,h,1\na,g,c,d,1", ASKED),
    "related tables": (
        files.zipped({"lines.csv": "order id,sku\n1,a\n1,b\n2,a", "skus.csv": "sku,use\na,x"}),
        (1, 3, 2),
    ),
    "baskets of one size": ("tea,jam,egg\njam,egg,ham\negg,ham,tea\nham,tea,jam\n" * 3, (12, 36, 4)),
    "a count and a mean": ("nombre,frec,edad\nAna,70,52.7\nJose,6,58.3\nLuz,1,40.5", (1, 77, 3)),
    "counts beside rates": ("genome,p,q,r\na,0.78,443,0.51\nb,0.03,37,0.04\nc,0.01,2,0.02", ASKED),
    "a number of words": ("name,words\nBilbo,4\nSam,5\nFrodo,4", (1, 13, 3)),
    "a broad category": ("who,song,what,category,count\na,b,c,d,1\na,b,e,d,2\nf,g,c,d,1\nf,g,e,h,1\na,g,c,d,1", ASKED),
    "an unexplained number": ("site,species,foo,bar\nA,oak,1,2\nA,ash,2,1\nB,oak,1,1", ASKED),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind(kind):
    content, expected = KINDS[kind]
    assert outcome(Source(content) if isinstance(content, bytes) else content) == expected


def test_what_is_not_counts_is_refused():
    assert (
        "Composition" in refusal(files.qza("FeatureTable[Composition]", "feature-table.biom", files.biom_hdf5())).detail
    )
    assert "'#REF!'" in refusal(files.xlsx({"s": [*files.ROWS, ["fir", "#REF!", 1]]})).detail


def test_doubts_are_pointed_out():
    assert codes(load("oak,5\nash,3\nelm,1\nTotal,12")) == ["total_disagrees"]
    content = KINDS["X for present"][0]
    assert codes(load(content)) == ["uncounted_rows"]
    assert load(content, incidence=True).samples[0].table.k == 3


def test_a_stray_value_can_be_read_either_way():
    content = KINDS["a stray 2"][0]
    assert load(content, **offered(refusal(content), "sampling units")).samples[0].units == 3
    assert load(content, **offered(refusal(content), "counts of items")).pooled.table.n == 11


@pytest.mark.parametrize("stamp", ["45352", "20240301", "1709251200000", "2024-03-01/2024-03-04"])
def test_dates_that_are_numbers_or_ranges(stamp):
    timeline = load(f"date,sku\n{stamp},a\n{stamp},a").table.timeline
    assert str(timeline.dates[0]) == "2024-03-01T00:00:00"


def picard(library, histogram="## HISTOGRAM\tjava.lang.Double\nBIN\tCoverageMult\tall_sets\n1.0\t1\t90\n2.0\t1.7\t5\n"):
    metrics = f"## METRICS CLASS\tpicard.sam.DuplicationMetrics\nLIBRARY\tREAD_PAIRS\tDUPLICATES\n{library}\t100\t5\n\n"
    return Source((metrics + histogram).encode(), f"{library}.markdup.metrics.txt")


def test_picard_reports_are_named_by_their_libraries():
    found = read_values([picard("A"), picard("B")])
    assert {sample.name: sample.table.n for sample in found.samples} == {"A": 100, "B": 100}


def test_a_picard_report_without_its_histogram_is_refused():
    assert "no histogram of duplicate sets" in refusal(picard("A", "").content).detail


def test_a_histogram_of_one_row():
    found = read_values([Source(b"1\t40\n2\t5\n", "a.txt"), Source(b"1\t50000\n", "b.txt")])
    assert [sample.table.k for sample in found.samples] == [45, 50000]
    assert offered(refusal("1\t50000\n"), "Pairs")["layout"] == "frequencies"


def test_files_that_are_read_in_different_ways_are_pointed_out():
    assert "files_differ" in codes(read_values([Source(b"1\t40\n2\t5\n", "a.txt"), Source(b"7\n3\n1\n", "b.txt")]))


def test_a_histogram_of_k_mers_is_not_one_of_reads():
    assert load("1 40\n2 5\n3 1\n", "inputk21.hist").account.items_name == "k-mers"
    assert load("1\t40\n2\t5\n3\t1\n", "tank21.hist").account.items_name == "reads"


def test_a_headed_frequency_table_has_no_other_reading():
    assert load("count\tcategories\n1\t40\n2\t5\n3\t1\n").account.readings == []


def test_an_account_of_json_names_no_columns():
    found = load('{"samples": {"a": {"oak": 2}, "b": {"ash": 1}}}', kind="request")
    assert found.account.description.startswith("One count for each label of each sample.")


@pytest.mark.parametrize(("first", "units"), [("plot.no,25,20,25", [25, 20, 25]), ("effort,25,25,25", [25, 25, 25])])
def test_a_first_row_of_sampling_units_is_asked_about(first, units):
    text = f"species,FT,LJ,WJ\n{first}\noak,9,0,1\nash,1,20,2\nelm,1,1,0"
    table = load(text, **offered(refusal(text), "number of sampling units")).table
    assert (table.units, table.labels) == (units, ["oak", "ash", "elm"])


def test_counts_that_all_end_in_three_zero_decimals_are_not_thousands():
    assert outcome("species;count\noak;12.000\nash;1.000\nelm;2.000") == (1, 15, 3)


def test_plots_numbered_afresh_under_merged_cells():
    assert outcome(",wood,,field,\nspecies,1,2,1,2\noak,5,0,1,0\nash,1,3,0,2\nelm,0,1,1,7") == (4, 21, 3)
