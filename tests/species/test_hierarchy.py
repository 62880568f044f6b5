import tracemalloc
from collections import Counter

import numpy as np
import pytest
from scipy.sparse import csr_array

import unseen
from harness.samples import timeline_of
from harness.visit import EXAMPLES
from unseen.analysis.context import Context
from unseen.analysis.forecast.run import run as run_forecast
from unseen.analysis.hierarchy.run import run
from unseen.analysis.options import Options
from unseen.data import CountTable, Sample, Taxonomy
from unseen.figures.terms import Terms
from unseen.report.sections.hierarchy import answers, least_complete
from unseen.stats.table import FrequencyTable


def analyse(paths, counts=None, separator="/", level_names=(), arrivals=None, withheld=False, **options):
    counts = np.arange(len(paths)) % 5 + 1 if counts is None else np.array(counts)
    context = Context(Options(**options), withheld=withheld, min_count=options.get("min_count", 1))
    timeline = None if arrivals is None else timeline_of(arrivals)
    taxonomy = Taxonomy(list(paths), separator, level_names)
    table = CountTable(csr_array(counts[None]), ["sample"], taxonomy=taxonomy, timeline=timeline)
    return run(table, context), [note.code for note in context.notes]


def headline(counts, arrivals=None, min_count=1):
    sample = Sample("", FrequencyTable.from_counts(counts), None if arrivals is None else timeline_of(arrivals))
    return run_forecast(sample, Context(Options(), min_count=min_count)).predictions[0].new_categories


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
    paths = ["k__B; p__F; g__x"] * 2 + ["k__B; p__F; g__", "k__B;p__F", "k__B; p__; g__y", "k__B; p__P; g__x", ""]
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
    assert [row.label for row in result.discoveries] == ["rare", "middling"]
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


def test_filtered_counts_follow_the_headline_and_claim_no_completeness():
    counts = np.random.default_rng(0).zipf(1.6, 4000)
    counts = counts[counts >= 2]
    result, _ = analyse([f"b{i % 7}/{i}" for i in range(counts.size)], counts, withheld=True, min_count=2)
    assert {row.coverage for row in [*result.levels, *result.branches, *result.discoveries]} == {None}
    assert ({node.incompleteness for node in result.nodes}, result.least_complete) == ({None}, [])
    assert "complete" not in next(answers(result, Terms())).text
    assert_adds_up(result, counts.sum(), counts.size, headline(counts, min_count=2))


@pytest.mark.parametrize("stray", ["Bacteria", "Bacteria/x{}", "Bacteria/x{}/y", "x{}"])
@pytest.mark.parametrize("repeats", [1, 2])
def test_others_that_are_nearly_all_singletons_are_far_from_complete(stray, repeats):
    paths = [f"Bacteria/p{i % 20}/g{i // (20 * repeats)}" for i in range(400)] + [stray.format(i) for i in range(27)]
    counts = [*np.random.default_rng(0).zipf(1.7, 400), 2, *[1] * 26]
    others = analyse(paths, counts)[0].branches[-2]
    assert (others.label, others.k, others.singletons) == ("All others", 27, 26)
    assert others.coverage < 0.35
    assert others.new_categories.estimate > 3


def test_the_least_complete_branch_may_be_small_but_not_tiny():
    rng = np.random.default_rng(0)
    paths = [f"large{i % 30}/{i}" for i in range(900)] + [f"small/{i}" for i in range(24)] + ["tiny/0"]
    result, _ = analyse(paths, [*rng.geometric(0.1, 900), *[1] * 22, 2, 2, 1])
    assert "small" not in [row.label for row in result.branches]
    assert "least complete main branch is small, with 26 items" in next(answers(result, Terms())).text
    coverages = [row.coverage for row in result.least_complete]
    assert coverages == sorted(coverages)
    assert least_complete(result.least_complete, Terms()).spec()["layout"]["yaxis"]["ticktext"][0] == "small"


def test_a_census_has_no_least_complete_branch():
    counts = np.random.default_rng(0).integers(500, 1000, 200)
    result, _ = analyse([f"b{i % 5}/{i}" for i in range(200)], counts, min_count=1)
    assert (result.least_complete, result.discoveries, list(answers(result, Terms()))) == ([], [], [])


def test_branch_coverages_hold_in_simulation():
    rng = np.random.default_rng(0)
    rates = rng.lognormal(np.arange(4)[:, None] - 1.5, 1.2, (4, 3000))
    counts = rng.poisson(rates)
    result, _ = analyse([f"{b}/{i}" for b in "abcd" for i in range(3000)], counts.ravel())
    missing = (rates * (counts == 0)).sum(axis=1) / rates.sum(axis=1)
    assert [row.label for row in result.least_complete] == list("abcd")
    assert [1 - row.coverage for row in result.least_complete] == pytest.approx(missing, rel=0.25)


def test_memory_is_a_few_numbers_a_path():
    paths = [f"shop/{i % 50}/{i % 5000}/item{i}" for i in range(150_000)]
    tracemalloc.start()
    analyse(paths)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * len(paths)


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
    assert analysis.hierarchy.levels[-1].coverage == pytest.approx(sample.coverage, rel=1e-9)
    return analysis.hierarchy


def test_the_mammal_example():
    result = assert_file_adds_up(EXAMPLES / "mammal_species_per_genus.csv")
    assert (result.branches[0].label, result.branches[0].n, result.levels[0].k) == ("Rodentia", 2292, 29)


def test_an_exhausted_branch_borrows_no_discoveries_from_one_that_is_barely_sampled():
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.r_[np.full(150, 15), rng.lognormal(-2, 1, 2000)])
    result, _ = analyse([f"{'done' if i < 150 else 'open'}/{i}" for i in range(counts.size)], counts)
    done, barely = result.branches[:2]
    assert done.new_categories.estimate < 1 < 100 < barely.new_categories.estimate
