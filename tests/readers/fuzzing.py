"""Random damage, shared by the quick test and the long run in benchmarks/."""

import gzip
import re

import numpy as np

from tests.readers import files
from unseen.errors import InputError
from unseen.readers.options import ReadOptions

PIECES = [
    *(bytes([byte]) for byte in b',;\t |:"\n\r#-.%/{}[]01\xe9\x00'),
    *(
        b"NA|Total|unclassified|count|date|sample|species|1e400|1e15|999999999999999999|-1|0.5|1,234|1.000|null".split(
            b"|"
        )
    ),
    *(
        b"2024-02-30|01/02/2024|\n\n|,,|# |\xc2\xb2|\xef\xbc\x91|\xc2\xa0|\\ud800|unique|*SampleSet*|true|[]|{}".split(
            b"|"
        )
    ),
]
OPTIONS = {
    "layout": ["counts", "frequencies", "table", "long", "records", "log", "baskets"],
    "roles": [["1=count"], ["2=category"], ["1=sample", "2=category"], ["3=date"], ["2=ignored"], ["3=metadata"]],
    "totals": [[8, 40]],
    "separator": ["tab", "comma", "semicolon", "space", "colon", "none"],
    "decimal_mark": ["point", "comma"],
    "header": [True, False],
    "orientation": ["samples_in_rows", "samples_in_columns"],
    "label_columns": [["1"], ["2"], ["1", "2"], ["species"], [""]],
    "count_columns": [["1"], ["2"], ["3", "2"], ["count"]],
    "sample_column": ["1", "2", "3"],
    "order_column": ["1", "2", "5"],
    "date_order": ["day_first", "month_first"],
    "sheet": ["notes"],
    "cutoff": ["0.03"],
    "rank": ["genus", "all"],
    "clonotype": ["row", "amino_acids"],
    "keep_totals": [True],
    "keep_unclassified": [True],
    "total": [1, 8, 40, 10**15],
    "divide_by": [2, 10**15],
    "incidence": [True, False],
    "units": [1, 2, 1000],
}


def seed_files():
    sheets = {"notes": [["Counted in May"]], "plots": files.ROWS}
    texts = [value for name, value in vars(files).items() if name.isupper() and isinstance(value, str)]
    texts += [
        "5\n3\n1\n1\n",
        "52.5, 30.0, 12.5, 2.5, 2.5",
        "count\tcategories\n1\t10\n2\t4\n7\t1\n",
        "1 9 2 5 3 4 4 2 6 1 9 1",
        "oak\nred ash\noak\na/b\na/c\n",
        "Survey\n\nlabel;count\na/b;1.234\nunclassified;2\nTotal;1.236\n",
        '"x" "y"\n"a" 1 0\n"b c" 1 1\n',
        "red oak 5\nash 3\n",
        "date,site,species,count\n01/02/2024,A,oak,2\n03/01/2024,B,ash,1\n",
        "family,genus,p1,p2,p3,Total\nF,a,1,0,1,2\nF,b,0,1,1,2\n",
        "A: 9,3,1; B: 5,6",
        "1:9, 2:4",
        "sample,count,categories\nA,1,5\nA,2,1\nB,1,3\n",
        "count,A,B\n1,9,7\n2,3,1\n5,1,0\n",
        "sample,count\nA,5\nA,1\nA,1\nB,3\nB,1\n",
        "plot,tree,species,dbh\n1,1,oak,12.5\n1,2,oak,30\n2,1,ash,11\n",
        "species,p1,p2,p3\noak,x,,x\nash,,x,x\nelm,x,,\n",
        '{"a": {"x": 3, "y": 1}, "b": {"x": 2}}',
        '{"name": "r", "children": [{"name": "a", "size": 3}]}',
        '[{"species": "oak", "count": 3}, {"species": "ash", "count": 1}]',
        '{"counts": [3, 1, 1]}',
        '{"frequencies": [[1, 4], [2, 1]]}',
        '{"samples": {"a": [1, 2], "b": {"x": 1}}}',
        '{"columns": ["a", "b"], "index": ["x"], "data": [[1, 2]]}',
        files.biom_json(),
        files.biom_json("dense"),
    ]
    table = files.biom_hdf5()
    packed = [files.xlsx(sheets), files.xls(sheets), files.ods(sheets), gzip.compress(files.WIDE.encode(), mtime=0)]
    return [text.encode() for text in texts] + [*packed, table, files.qza("FeatureTable", "feature-table.biom", table)]


def damage(content, rng):
    for _ in range(rng.choice([0, 1, 1, 1, 2, 3, 8])):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 1, 1, 3, 20])
        lines, words = content.splitlines(keepends=True) or [b""], re.findall(rb"[\w.]+", content) or [b"?"]
        content = rng.choice(
            [
                content[:start] + rng.choice(PIECES) + content[end:],
                content[:start] + rng.randbytes(1) + content[start + 1 :],
                content[:start] + content[end:],
                content[:start],
                content.replace(rng.choice(words), rng.choice([b"", *PIECES])),
                content.replace(rng.choice([b",", b"\t", b"\n"]), rng.choice(PIECES[:6])),
                b"".join(rng.choices(lines, k=min(30, len(lines) + 1))),
            ]
        )
    return content


def random_options(rng):
    return {name: rng.choice(OPTIONS[name]) for name in rng.sample(list(OPTIONS), rng.choice([0, 0, 1, 1, 2, 3]))}


def outcome(content, options):
    """'read' or 'refused'. Anything unsound raises."""
    kind = "request" if content.startswith((b'{"counts', b'{"freq', b'{"samples')) else "file"
    try:
        dataset = files.load(content, kind=kind, **options)
    except InputError as error:
        assert error.detail.encode().endswith(b".")
        assert len(error.detail) < 1000
        _check_readings(error.readings, options)
        return "refused"
    _check_readings(dataset.account.readings, options)
    assert dataset.account.format
    assert len({sample.name.encode() for sample in dataset.samples}) == len(dataset.samples) > 0
    dataset.account.model_dump_json()
    for sample in filter(None, [*dataset.samples, dataset.pooled]):
        table = sample.table
        assert table.counts.dtype == table.categories.dtype == np.int64
        assert (np.diff(table.counts, prepend=0) > 0).all()
        assert (table.categories > 0).all()
        assert 0 <= table.n <= 10**15
        assert sample.units is None or table.counts.max(initial=0) <= sample.units
        if timeline := sample.timeline:
            totals = np.bincount(timeline.category, timeline.count)
            assert sorted(totals[totals > 0].tolist(), reverse=True) == files.spread(sample)
            assert (np.diff(timeline.step) >= 0).all()
    whole = dataset.pooled or dataset.samples[0]
    assert dataset.pooled is None or whole.table.n == sum(sample.table.n for sample in dataset.samples)
    if lineages := dataset.lineages:
        assert len(lineages.paths) == whole.table.k
    return "read"


def _check_readings(readings, options):
    for reading in readings:
        reading.model_dump_json()
        ReadOptions(**options | reading.options)
