from collections import Counter

import numpy as np
import polars as pl
import pytest

import unseen
from tests.conftest import ROOT
from unseen.analysis.context import Context
from unseen.analysis.forecast.run import run as run_forecast
from unseen.analysis.hierarchy.run import describe
from unseen.analysis.hierarchy.tree import Lineages
from unseen.analysis.options import Options
from unseen.data import Sample, Timeline
from unseen.stats.table import FrequencyTable


def timeline(arrivals):
    return None if arrivals is None else Timeline.of(arrivals)


def analyse(paths, counts=None, separator="/", level_names=(), arrivals=None, **options):
    counts = np.arange(len(paths)) % 5 + 1 if counts is None else np.array(counts)
    context = Context(Options(**options))
    lineages = Lineages(pl.Series(paths, dtype=pl.String), counts, separator, level_names, timeline(arrivals))
    return describe(lineages, context), [note.code for note in context.notes]


def headline(counts, arrivals=None, **options):
    sample = Sample("", FrequencyTable.from_counts(counts), timeline(arrivals))
    return run_forecast(sample, Context(Options(**options))).predictions[0].new_categories


def assert_adds_up(result, n, k, new):
    assert {level.n for level in result.levels} == {n}
    assert result.levels[-1].k == k
    assert result.levels[-1].new_categories.model_dump() == pytest.approx(new.model_dump())
    gains = [level.new_categories.estimate for level in result.levels]
    assert gains == sorted(gains)
    rows = result.branches
    assert (sum(row.n for row in rows), sum(row.k for row in rows)) == (n, k)
    assert sum(row.singletons for row in rows) == result.levels[-1].singletons
    forecasts = [row.new_categories for row in rows if row.new_categories]
    assert sum(each.estimate for each in forecasts) == pytest.approx(new.estimate)
    assert all(0 <= each.lower <= each.estimate <= each.upper <= new.upper for each in forecasts)

    items, categories, known = Counter(), Counter(), {""}
    for node in result.nodes:
        assert node.parent in known
        assert node.id not in known
        known.add(node.id)
        items[node.parent] += node.items
        categories[node.parent] += node.categories
    assert (items[""], categories[""]) == (n, k)
    parents = [node for node in result.nodes if node.id in items]
    assert all((items[node.id], categories[node.id]) == (node.items, node.categories) for node in parents)
    assert len(result.nodes) <= 400
    paths = [row.path for row in result.discoveries]
    assert not any(a != b and b[: len(a)] == a for a in paths for b in paths)


def test_a_ragged_tree_by_hand():
    paths = [
        "/shop",
        "/shop/dogs",
        "/shop/dogs/toys",
        "/shop/ dogs /food/dry",
        "/shop/dogs/food/wet/",
        "/shop/cats/toys",
    ]
    result, _ = analyse(paths, [1, 2, 4, 8, 16, 1])
    assert result.root == ["shop"]
    assert [(level.k, level.singletons, level.unresolved_items) for level in result.levels] == [
        (3, 2, 1),
        (5, 2, 3),
        (6, 2, 8),
    ]
    assert [(row.label, row.n, row.k) for row in result.branches] == [
        ("dogs", 30, 4),
        ("cats", 1, 1),
        ("All others", 1, 1),
        ("Branches not seen yet", 0, 0),
    ]
    assert_adds_up(result, 32, 6, headline([1, 2, 4, 8, 16, 1]))


def test_a_taxonomy_with_empty_ranks_and_repeated_paths():
    paths = ["k__B; p__F; g__x"] * 2 + ["k__B; p__F; g__", "k__B;p__F", "k__B; p__; g__y", "k__B; p__P; g__x", None]
    result, _ = analyse(paths, [1, 2, 4, 8, 16, 32, 64], ";", ("kingdom", "phylum", "genus"))
    assert [(level.name, level.k, level.unresolved_categories, level.unresolved_items) for level in result.levels] == [
        ("phylum", 4, 2, 80),
        ("genus", 5, 2, 76),
        ("categories", 7, 0, 0),
    ]


@pytest.mark.parametrize(
    "paths",
    [
        ["salt/pepper", "salt/vinegar", "bread", "milk", "tea", "jam"],
        ["AC/DC", "either/or", "N/A", "km/h"],
        ["01/02/2024", "01/03/2024", "02/03/2024", "2/28/24 10:15"],
        ["2024/01/02", "2024/01/03", "2023/Dec/30", "2023/Dec/31"],
        ["1/2", "1/4", "3/4", "3/8"],
        ["data/a", "data/b", "data/c"],
        ["a/b/c"],
        ["/", "//", ""],
    ],
)
def test_labels_that_only_look_like_paths(paths):
    assert analyse(paths) == (None, [])


def test_a_numbered_classification_is_not_taken_for_dates():
    assert analyse(["1/10/10", "1/10/20", "2/60/40", "2/60/120", "3/40/50"])[0].levels[0].k == 3


def test_a_dominant_branch_is_opened():
    paths = [f"Bacteria/{phylum}/{i}" for phylum in "AB" for i in range(10)] + ["Archaea/C/1"]
    listed = [row.path for row in analyse(paths)[0].branches if row.path]
    assert listed == [["Bacteria", "A"], ["Bacteria", "B"], ["Archaea"]]


def test_discoveries_point_to_the_undersampled_branch():
    rng = np.random.default_rng(0)
    rates = {"common": np.full(500, 30.0), "middling": np.full(500, 3.0), "rare": np.full(1500, 0.4)}
    paths = np.array([f"{name}/{i}" for name, each in rates.items() for i in range(each.size)])
    counts = rng.poisson(np.concatenate(list(rates.values())))
    result, _ = analyse(paths[counts > 0], counts[counts > 0])
    assert [row.label for row in result.discoveries] == ["rare", "middling", "common"]
    assert result.discoveries[0].share_of_new > 0.6
    assert [row.coverage for row in result.discoveries] == sorted(row.coverage for row in result.discoveries)


def test_branch_intervals_hold_in_simulation():
    rng, held = np.random.default_rng(0), []
    for _ in range(20):
        branch = rng.choice(8, 3000, p=np.arange(1, 9) / 36)
        shown, hidden = rng.poisson(rng.lognormal(0, 1.5, 3000), (2, 3000))
        paths = np.array([f"b{b}/{i}" for i, b in enumerate(branch)])
        truth = np.bincount(branch[(shown == 0) & (hidden > 0)], minlength=8)
        for row in analyse(paths[shown > 0], shown[shown > 0], level=0.8)[0].branches[:8]:
            held.append(row.new_categories.lower <= truth[int(row.label[1])] <= row.new_categories.upper)
    assert 0.75 <= np.mean(held) <= 0.92


@pytest.mark.parametrize("seed", range(15))
def test_any_tree_adds_up_to_the_sample_and_its_headline(seed):
    rng = np.random.default_rng(seed)
    k, ways, deepest = rng.choice([30, 2000]), rng.choice([2, 5]), rng.choice([4, 20])
    names = np.array(["", *"abcde"[:ways]])
    paths = ["/".join(["x" + rng.choice(names), *rng.choice(names, rng.integers(1, deepest))]) for _ in range(k)]
    counts = np.ceil(rng.lognormal(0, rng.choice([0.01, 2, 8]), k)).astype(np.int64)
    assert_adds_up(analyse(paths, counts)[0], counts.sum(), k, headline(counts))


def test_filtered_counts_follow_the_headline_and_say_so():
    counts = np.random.default_rng(0).zipf(1.6, 4000)
    counts = counts[counts >= 5]
    result, notes = analyse([f"b{i % 7}/{i}" for i in range(counts.size)], counts)
    assert notes == ["branches_filtered"]
    assert all(row.coverage < 1 for row in result.branches[:7])
    assert_adds_up(result, counts.sum(), counts.size, headline(counts))


def test_counts_remain_where_there_is_no_forecast():
    result, notes = analyse(["a/x", "a/y", "b/x"], [3, 2, 1], min_count=10)
    assert notes == ["no_branch_forecast"]
    assert [(row.n, row.new_categories, row.coverage) for row in result.branches[:2]] == [
        (5, None, None),
        (1, None, None),
    ]
    assert (result.discoveries, {node.incompleteness for node in result.nodes}) == ([], {None})


def test_a_growing_log_follows_its_order():
    rng = np.random.default_rng(0)
    arrivals = np.unique(rng.integers(0, 20 + np.arange(6000) // 10), return_inverse=True)[1]
    counts = np.bincount(arrivals)
    result, _ = analyse([f"b{i // 10}/{i}" for i in range(counts.size)], counts, arrivals=arrivals)
    assert_adds_up(result, 6000, counts.size, headline(counts, arrivals))
    assert result.levels[1].new_categories.estimate > 3 * headline(counts).estimate
    assert result.levels[0].new_categories.estimate > 20


def assert_file_adds_up(path):
    analysis = unseen.analyze(path, parts=["forecast", "hierarchy"])
    (sample,) = analysis.samples
    assert_adds_up(analysis.hierarchy, sample.n, sample.k, sample.forecast.predictions[0].new_categories)
    return analysis.hierarchy


def test_the_mammal_example():
    result = assert_file_adds_up(ROOT / "static/examples/mammal_species_per_genus.csv")
    assert (result.branches[0].label, result.branches[0].n, result.levels[0].k) == ("Rodentia", 2292, 29)


@pytest.mark.parametrize("name", ["cath_superfamilies", "amazon_pet_supplies", "hmp_oral_microbiome"])
def test_real_hierarchies(shared, name):
    assert len(assert_file_adds_up(shared / f"data/labelled/{name}.csv").model_dump_json()) < 70_000
