"""Tables whose names say nothing are asked about, with the right reading among the first three answers."""

import numpy as np
import pandas as pd
import pytest

from tests.readers.files import load, refusal
from unseen.errors import Question

random = np.random.default_rng(5)
ROWS = 80
NAMES = [f"{a}{b}ling" for a in "bcdfghjk" for b in "aeiou"]
KINDS = [NAMES[number % 40] for number in random.zipf(1.3, ROWS)]
COUNTS = random.geometric(0.4, ROWS)
SPARSE = {name: random.poisson(0.4, ROWS) * 2 + (np.arange(ROWS) == i) for i, name in enumerate(NAMES[:20])}
ALL = sum(map(sum, SPARSE.values()))
PLOTS = [f"plot {number}" for number in range(ROWS)]


def some(*values):
    return random.choice(values, ROWS)


def text(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def sizes(content, **options):
    found = load(content, **options)
    whole = found.pooled or found.samples[0]
    return whole.table.n, whole.table.k


RECORDS = (COUNTS.sum(), len(set(KINDS)))
DOUBTFUL = {
    "a size beside the count": (text(zona=some("a", "b"), bicho=KINDS, talla=some(3, 4, 5), ejs=COUNTS), RECORDS),
    "several columns of words": (text(zona=some("a", "b"), red=some("c", "d"), bicho=KINDS, ejs=COUNTS), RECORDS),
    "an export with identifiers": (
        text(id=PLOTS, date="2024-03-01", zona=some("a", "b"), red=some("c", "d"), bicho=KINDS, count=COUNTS),
        RECORDS,
    ),
    "a site variable before the species": (text(site=PLOTS, jours=some(28, 30, 34), **SPARSE), (ALL, 20)),
    "a site variable after the species": (text(site=PLOTS, **SPARSE, jours=some(28, 30, 34)), (ALL, 20)),
    "identifiers before the samples": (text(nodo=np.cumsum(COUNTS), aa=COUNTS + 1, bb=COUNTS, cc=COUNTS * 3), None),
}


@pytest.mark.parametrize("kind", DOUBTFUL)
def test_the_right_reading_is_among_the_first_three(kind):
    content, right = DOUBTFUL[kind]
    right = right or (5 * COUNTS.sum() + ROWS, ROWS)
    assert right in [sizes(content, **offer.options) for offer in refusal(content).readings[:3]]


def test_a_common_species_at_the_edge_can_be_kept():
    content = text(site=PLOTS, oak=[30] * ROWS + COUNTS, **SPARSE)
    assert sizes(content, **refusal(content).readings[1].options) == (ALL + 30 * ROWS + COUNTS.sum(), 21)


def test_names_that_vouch_for_a_reading_raise_no_question():
    content = text(species=PLOTS, guild=some("a", "b"), north=COUNTS, south=COUNTS + 1)
    assert sizes(content, orientation="samples_in_columns") == (2 * COUNTS.sum() + ROWS, ROWS)
    assert sizes(text(zona=some("a", "b"), red=some("c", "d"), species=KINDS, count=COUNTS)) == RECORDS


def test_leaving_a_column_out_keeps_the_samples_in_nameless_rows():
    content, options = text(jours=some(28, 30, 34), **SPARSE), {"orientation": "samples_in_rows"}
    assert sizes(content, **options | refusal(content, **options).readings[0].options) == (ALL, 20)


def test_paths_that_add_up_those_below_them_are_asked_about():
    leaves = {f"src/d{folder}/f{file}": 1 + folder * file for folder in range(6) for file in range(3)}

    def listed(own):
        folders = {f"src/d{folder}": own(folder) for folder in range(6)}
        return "path,count\n" + "".join(f"{path},{count}\n" for path, count in (leaves | folders).items())

    with pytest.raises(Question, match="add up the paths below") as asked:
        load(listed(lambda folder: 3 + 3 * folder))
    assert (asked.value.readings[0].items, asked.value.readings[0].categories) == (sum(leaves.values()), 18)
    assert load(listed(lambda folder: 2)).table.counts.shape == (1, 24)


@pytest.mark.parametrize("unit", ["ppm", "TPM", "cpm", "FPKM"])
def test_whole_numbers_per_million_are_asked_about(unit):
    rows = "".join(f"{name},{value}\n" for name, value in {"oak": 410, "ash": 17, "elm": 2, "yew": 1}.items())
    assert load(f"taxon,reads\n{rows}").table.counts.sum() == 430
    with pytest.raises(Question, match=f"whether there are counts in '{unit}'"):
        load(f"taxon,{unit}\n{rows}")
