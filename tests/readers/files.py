"""Small files of each kind, and short ways to read them."""

import io
import json
import zipfile
from types import SimpleNamespace

import h5py
import numpy as np
import pytest

from unseen.errors import InputError
from unseen.limits import Limits
from unseen.readers.inputs import Inputs, Source
from unseen.readers.options import ReadOptions
from unseen.readers.read import read

ASKED = "asked"
WOODS = "Place,date,observer,pH,Wind,Robin,Wren,Jay,Coot\n" + "".join(
    f"{'ABCDEFGHIJKL'[i]}wood,2024-05-{13 + i},{'AE'[i % 2]}M,{4.5 + i / 5:.1f},{2 + i % 4},"
    f"{i * i % 7},{i % 3 * 4},{int(i == 5)},{i % 5}\n"
    for i in range(12)
)
SALES = "date,store,sku,product,quantity,colour,till\n" + "".join(
    f"2024-03-{13 + i // 6},{'NS'[i % 2]},K{i * i % 17},P{i % 5},{1 + i % 4},{'rgb'[i % 3]}x,T{i % 7}\n"
    for i in range(60)
)


def load(content, filename="", limits=None, kind="file", **options):
    content = content.encode() if isinstance(content, str) else content
    return read_values(Source(content, filename, kind), ReadOptions(**options), limits or Limits())


def read_values(values, options=None, limits=None, **beside):
    table, account = read(Inputs(values, **beside), options or ReadOptions(), limits or Limits())
    samples, pooled = table.each_sample(), table.pooled()
    return SimpleNamespace(table=table, samples=samples, pooled=pooled, account=account, lineages=table.taxonomy)


def spread(sample):
    return np.repeat(sample.table.counts, sample.table.categories)[::-1].tolist()


def by_sample(dataset):
    return {sample.name: spread(sample) for sample in dataset.samples}


def counts(content, **options):
    """The counts of the only sample, largest first."""
    (sample,) = load(content, **options).samples
    return spread(sample)


def refusal(content, **options):
    with pytest.raises(InputError) as caught:
        load(content, **options)
    return caught.value


def sizes(found):
    """Samples (or units), items and categories."""
    whole = found.pooled or found.samples[0]
    return whole.units or len(found.samples), whole.table.n, whole.table.k


def outcome(content):
    try:
        return sizes(read_values(content) if isinstance(content, Source) else load(content))
    except InputError as error:
        return ASKED if error.readings else None


def offered(source, words):
    """The options of the one reading whose label has these words."""
    readings = source.readings if isinstance(source, InputError) else source.account.readings
    (reading,) = [reading for reading in readings if words in reading.label]
    return reading.options


def codes(dataset):
    return [note.code for note in dataset.account.notes]


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def xlsx(sheets):
    import openpyxl

    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def xls(sheets):
    import xlwt

    book, buffer = xlwt.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                sheet.write(row, column, cell)
    book.save(buffer)
    return buffer.getvalue()


def ods(sheets):
    from odf import opendocument, table, text

    book, buffer = opendocument.OpenDocumentSpreadsheet(), io.BytesIO()
    for name, rows in sheets.items():
        book.spreadsheet.addElement(sheet := table.Table(name=name))
        for cells in rows:
            sheet.addElement(row := table.TableRow())
            for cell in cells or [None]:
                if isinstance(cell, str):
                    row.addElement(element := table.TableCell(valuetype="string"))
                    element.addElement(text.P(text=cell))
                else:
                    row.addElement(
                        table.TableCell() if cell is None else table.TableCell(valuetype="float", value=cell)
                    )
    book.write(buffer)
    return buffer.getvalue()


# Every table below holds these counts.
TWO_SAMPLES = {"north": [5, 1, 1], "south": [3, 1]}
ROWS = [["species", "north", "south"], ["oak", 5, 0], ["ash", 1, 3], ["elm", 1, 1]]
TAXONOMY = [["k__B", "p__F"], ["k__B", "p__F"], ["k__B", "p__P"]]


def biom_json(matrix_type="sparse"):
    dense = [row[1:] for row in ROWS[1:]]
    sparse = [[i, j, count] for i, row in enumerate(dense) for j, count in enumerate(row) if count]
    return json.dumps(
        {
            "rows": [{"id": f"o{i}", "metadata": {"taxonomy": path}} for i, path in enumerate(TAXONOMY)],
            "columns": [{"id": name, "metadata": None} for name in TWO_SAMPLES],
            "matrix_type": matrix_type,
            "data": dense if matrix_type == "dense" else sparse,
        }
    )


def biom_hdf5(data=(5, 1, 1, 3, 1), **storage):
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file["observation/ids"] = ["o0", "o1", "o2"]
        file["observation/metadata/taxonomy"] = TAXONOMY
        file["sample/ids"] = list(TWO_SAMPLES)
        file.create_dataset("sample/matrix/data", **(storage or {"data": np.array(data, dtype=float)}))
        file["sample/matrix/indices"] = [0, 1, 2, 1, 2]
        file["sample/matrix/indptr"] = [0, 3, 5]
    return buffer.getvalue()


def qza(kind, name, content):
    return zipped({"u/metadata.yaml": f"uuid: u\ntype: {kind}\n", "u/VERSION": "QIIME 2", f"u/data/{name}": content})


CLASSIC = (
    "# Constructed from biom file\n#OTU ID\tnorth\tsouth\ttaxonomy\n"
    "101\t5.0\t0.0\tk__B; p__F\n102\t1.0\t3.0\tk__B; p__F\n103\t1.0\t1.0\tUnassigned\n"
)
SHARED = (
    "label\tGroup\tnumOtus\tOtu1\tOtu2\tOtu3\n"
    "unique\tnorth\t3\t5\t1\t1\t\nunique\tsouth\t3\t0\t3\t1\t\n0.03\tnorth\t2\t6\t1\t\n0.03\tsouth\t2\t3\t1\t\n"
)
RABUND = "unique\t4\t3\t2\t1\t1\n0.03\t2\t6\t1\n"
SABUND = "unique\t3\t2\t1\t1\n0.03\t6\t1\t0\t0\t0\t0\t1\n"
KRAKEN = (
    " 20.00\t5\t5\tU\t0\tunclassified\n"
    " 80.00\t20\t1\tR\t1\troot\n"
    " 76.00\t19\t2\tD\t2\t  Bacteria\n"
    " 52.00\t13\t3\tG\t561\t    Escherichia\n"
    " 36.00\t9\t4\tS\t562\t      Escherichia coli\n"
    " 20.00\t5\t5\tS1\t83333\t        Escherichia coli K-12\n"
    "  4.00\t1\t1\tS\t564\t      Escherichia fergusonii\n"
    " 16.00\t4\t4\tS\t77133\t    uncultured bacterium\n"
)
KRAKEN_UNIQ = (
    "# KrakenUniq v1.0.0\n%\treads\ttaxReads\tkmers\tdup\tcov\ttaxID\trank\ttaxName\n"
    "100\t9\t0\t700\t1.3\tNA\t1\tno rank\troot\n100\t9\t2\t700\t1.3\t0.1\t561\tgenus\t  Escherichia\n"
    "55.6\t5\t1\t400\t1.2\t1e-05\t562\tspecies\t    E. coli\n44.4\t4\t4\t90\t1\t0.1\t83333\tno rank\t      K-12\n"
    "22.2\t2\t2\t80\t1\t0.1\t564\tspecies\t    E. fergusonii\n"
)
KRAKEN_COMBINED = (
    "#Number of Samples: 2\n#north\tn.kreport\n#south\ts.kreport\n"
    "#perc\ttot_all\ttot_lvl\tnorth_all\tnorth_lvl\tsouth_all\tsouth_lvl\tlvl_type\ttaxid\tname\n"
    "100.0\t13\t2\t9\t2\t4\t0\tR\t1\troot\n38.5\t5\t5\t5\t5\t0\t0\tS\t7\t  a b\n"
    "30.8\t4\t4\t1\t1\t3\t3\tS\t8\t  a c\n15.4\t2\t2\t1\t1\t1\t1\tS\t9\t  a d\n"
)
KRAKEN_OUTPUT = (
    "C\tr1\t562\t150\t562:116\nU\tr2\t0\t150|149\t0:116\nC\tr3\t561\t99\t561:65\nC\tr4\t562\t80\t0:4 562:42\n"
)
BRACKEN_COMBINED = (
    "name\ttaxonomy_id\ttaxonomy_lvl\tnorth_num\tnorth_frac\tsouth_num\tsouth_frac\n"
    "a b\t7\tS\t5\t0.714\t0\t0.0\na c\t8\tS\t1\t0.143\t3\t0.75\na d\t9\tS\t1\t0.143\t1\t0.25\n"
)
EDITED_SHARED = (
    '"","Group","label","numOtus","Otu1","Otu2","Otu3"\n"1","north",0.03,3,5,1,1\n"2","south",0.03,3,0,3,1\n'
    '"3","north",0.05,2,6,1,NA\n"4","south",0.05,2,3,1,NA\n'
)
PSQL = " species | count \n---------+-------\n oak     |     5\n ash     |     3\n elm     |     1\n(3 rows)\n"
UNIQ = "      5 200\n      3 404\n      1 301\n"
BRACKEN = (
    "name\ttaxonomy_id\ttaxonomy_lvl\tkraken_assigned_reads\tadded_reads\tnew_est_reads\tfraction_total_reads\n"
    "Escherichia coli\t562\tS\t21\t9\t30\t0.73171\nVibrio cholerae\t666\tS\t10\t1\t11\t0.26829\n"
)
METAPHLAN = (
    "#mpa_v31\n#clade_name\tNCBI_tax_id\trelative_abundance\n"
    "k__B\t2\t100.0\nk__B|g__E\t2|5\t100.0\nk__B|g__E|s__a\t2|5|7\t62.5\nk__B|g__E|s__b\t2|5|8\t37.5\n"
)
AIRR = (
    "sequence_id\tv_call\tj_call\tjunction\tjunction_aa\tjunction_length\tduplicate_count\n"
    "r1\tV1\tJ1\tTGTGCA\tCA\t6\t3\nr2\tV2\tJ1\tTGTGCA\tCA\t6\t2\nr3\tV2\tJ1\tTGTGCA\tCA\t6\t1\nr4\tV1\tJ2\tTGTGCC\tCA\t6\t1\n"
)
IMMUNARCH = (
    "# Exported from immunarch\nClones\tProportion\tCDR3.nt\tCDR3.aa\tV.name\tJ.name\tV.end\n"
    "5\t0.625\tTGC\tC\tV1\tJ1\t16\n2\t0.25\tTGT\tC\tV1\tJ1\t11\n1\t0.125\tTGT\tC\tV2\tJ1\t-1\n"
)
ESTIMATES = "Woods\t*SampleSet*\t1\t1\t1\n3\t2\n\tnorth\tsouth\noak\t5\t0\nash\t1\t3\nelm\t1\t1\n"
TRIPLETS = "Woods\t*SampleSet*\t3\n3\t2\n1\t1\t5\n2\t1\t1\n3\t1\t1\n2\t2\t3\n3\t2\t1\n-1\t-1\t-1\n"
ORDERS = (
    "InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice\n"
    '3,85123A,"HEART, WHITE",6,12/13/2010 8:26,2.55\n1,71053,LANTERN,2,12/1/2010 8:26,3.39\n'
    "2,71053,LANTERN,4,12/2/2010 17:00,3.39\n"
)
LONG = "site,species,count\nnorth,oak,5\nnorth,ash,1\nnorth,elm,1\nsouth,ash,3\nsouth,elm,1\n"
WIDE = "".join(",".join(map(str, row)) + "\n" for row in ROWS)
TAX_SUMMARY = (
    "taxlevel\trankID\ttaxon\tdaughterlevels\ttotal\tnorth\tsouth\n0\t0\tRoot\t1\t11\t7\t4\n1\t0.1\tB\t3\t11\t7\t4\n"
    "2\t0.1.1\tF\t0\t5\t5\t0\n2\t0.1.2\tP\t0\t4\t1\t3\n2\t0.1.3\tQ\t0\t2\t1\t1\n"
)
