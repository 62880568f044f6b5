"""Every option against every kind of input: it changes the result, or is refused by name."""

import numpy as np
import pytest

import unseen
from unseen.analysis.options import Options

# A value for each option that differs from what would be assumed, unless HOLDS_ALREADY says otherwise.
VALUES = {
    **{"layout": "baskets", "sheet": "other", "separator": "pipe", "decimal_mark": "comma", "header": False},
    **{"orientation": "samples_in_rows", "label_columns": "2", "count_columns": "3", "roles": ["1=ignored"]},
    **{"sample_column": "2", "order_column": "2", "date_order": "day_first", "cutoff": "0.03", "rank": "genus"},
    **{"clonotype": "junction", "keep_totals": True, "keep_unclassified": True, "total": 5000, "totals": [900, 800]},
    **{"divide_by": 2, "incidence": True, "units": 900, "metadata_key": "tag", "where": "soil=clay", "pool_by": "soil"},
    **{"further": 7, "target_coverage": 0.999, "target_new": 3, "population": 10**6, "cost_per_item": 2},
    **{"value_per_discovery": 50, "at_least": 2, "effort": "days", "additional": 7, "additional_samples": 3},
    **{"items_name": "beetles", "categories_name": "taxa", "samples_name": "traps", "level": 0.8, "seed": 1},
    **{"additional_days": 9, "budget": 500, "min_count": 2, "parts": "turnover", "extras": "robustness"},
    **{"shape_for": "p1", "compare_to": "p1", "group_by": "soil", "along": "height", "adjust_for": "height"},
    **{"within": "block", "depth": 40, "at_coverage": 0.7, "rarefy": False, "dissimilarity": "jaccard"},
    **{"realizations": 6, "tolerance": 0.2, "split_beta": 5, "split_ways": 4, "split_bias": 1, "rare_threshold": 5},
    **{"discovery_threshold": 0.01, "kind": "sequences", "skip_rows": "3", "merge_labels": True},
    **{"metadata_sheet": "other", "merge_spellings": True},
}
# These say what to do with something if it is there, and these inputs have no such thing.
IF_THERE = {"keep_totals", "keep_unclassified", "date_order", "decimal_mark", "merge_labels", "merge_spellings"}
# What is true of an input anyway. The parts that are made of the study draw nothing at random.
HOLDS_ALREADY = {
    "study": {"shape_for", "seed"},
    "dated": {"label_columns"},
    "histograms": {"shape_for"},
}


def write_inputs(folder):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(0, 0.7, (40, 6)) * 30 / np.arange(1, 41)[:, None])
    plots = [f"p{number}" for number in range(6)]

    def written(name, rows):
        (folder / name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        return folder / name

    def table(name, header, cells):
        return written(name, [["species", *header], *([f"s{at}", *row] for at, row in enumerate(cells))])

    about = [[plot, ("clay", "sand")[at % 2], at**2 + 0.5, f"b{at // 2}"] for at, plot in enumerate(plots)]
    metadata = written("metadata.csv", [["sample", "soil", "height", "block"], *about])
    orders = [[f"2024-{1 + at // 28:02}-{1 + at % 28:02}", f"sku{sku}"] for at, sku in enumerate(rng.zipf(1.5, 140))]
    histograms = [written(f"p{at}.hist", zip(range(1, 5), [400 + at, 90, 20, 3], strict=True)) for at in range(2)]
    return {
        "sample": {"counts": table("sample.csv", ["count"], counts[:, :1]), "realizations": 4},
        "study": {
            "counts": table("study.csv", plots, counts),
            "metadata": metadata,
            "parts": ["diversity", "turnover"],
            "min_count": 1,
        },
        "presences": {
            "counts": table("presences.csv", plots, (counts > 1) * 1),
            "metadata": metadata,
            "parts": ["forecast"],
            "min_count": 1,
        },
        "dated": {"counts": written("orders.csv", [["date", "sku"], *orders]), "parts": ["forecast"]},
        "histograms": {"counts": histograms, "parts": ["forecast"]},
    }


def outcome(**given):
    result = unseen.analyze(**given)
    return result.model_dump(exclude={"options"}), str(result)


@pytest.fixture(scope="module", params=["sample", "study", "presences", "dated", "histograms"])
def kind(request, tmp_path_factory):
    given = write_inputs(tmp_path_factory.mktemp("options"))[request.param]
    # Shape is slow, so it is compared with few realizations and samples.
    few = {"realizations": 2}
    lighter = given | {"study": few | {"where": "sample=p0|p1"}, "dated": few, "histograms": few}.get(request.param, {})
    return request.param, (given, outcome(**given)), (lighter, outcome(**lighter))


@pytest.mark.parametrize("name", [*Options.model_fields, "taxonomy"])
def test_an_option_changes_the_result_or_is_refused(kind, name):
    called, usual, lighter = kind
    value = {f"s{at}": f"Animalia;g{at % 5};s{at}" for at in range(40)} if name == "taxonomy" else VALUES[name]
    given, plain = lighter if name.startswith("split_") or name in ("extras", "tolerance") else usual
    try:
        changed = outcome(**given | {name: value}) != plain
    except unseen.InputError as error:
        # A reading that an option makes impossible is refused for what it meets in the file.
        assert name in error.detail or name in {"taxonomy", *unseen.readers.options.ReadOptions.model_fields}
    else:
        assert changed != (name in IF_THERE | HOLDS_ALREADY.get(called, set()))
