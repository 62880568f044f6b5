"""Groups and turnover on real studies: agreement with other programs, the size of the tests, and speed.

python -m benchmarks.studies DATA_FOLDER reference
python -m benchmarks.studies DATA_FOLDER size [--groupings 1000] [--permutations 199]
python -m benchmarks.studies DATA_FOLDER pairs [--groupings 1000] [--permutations 199] [--groups 3] [--studies NAME ...]
python -m benchmarks.studies DATA_FOLDER speed [--samples 1000] [--skbio PYTHON]

The folder holds data/studies/, with its reference.json and synthetic.py.
"""

import argparse
import csv
import json
import os
import resource
import runpy
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.reference import EXACT, SEARCHED, Check, report
from unseen.analysis.context import Context
from unseen.analysis.groups import run as groups
from unseen.analysis.options import Options
from unseen.analysis.turnover import run as turnover
from unseen.data import CountTable
from unseen.stats.diversity.richness import richness
from unseen.stats.diversity.standardise import asymptotic_q1, asymptotic_q2, at_coverages, at_sizes
from unseen.stats.diversity.survey import Survey
from unseen.stats.study import dissimilarity, means, permutation
from unseen.stats.study.ordination import partition, principal_coordinates
from unseen.stats.study.permutation import Design
from unseen.stats.table import FrequencyTable

STUDIES_OF_COUNTS = ("mite", "moving_pictures", "throat", "invasion")
INEXT_ORDERS = ("Species richness", "Shannon diversity", "Simpson diversity")
SPADER_SIMILARITIES = (
    ("richness", "C02(q=0,Sorensen)", 5e-5),
    ("relative", "C12=U12(q=1,Horn)", 0),
    ("relative", "C22(q=2,Morisita)", 0),
)
SKBIO = """
import resource, sys, time
import numpy as np
from scipy import sparse
from skbio.diversity import beta_diversity
from skbio.stats.distance import permanova
from skbio.stats.ordination import pcoa
counts = sparse.load_npz(sys.argv[1]).toarray()
start = time.process_time()
matrix = beta_diversity("braycurtis", counts)
test = permanova(matrix, np.arange(len(counts)) % 4)
first = pcoa(matrix).eigvals.iloc[0]
print(time.process_time() - start, resource.getrusage(0).ru_maxrss / 1024, test["test statistic"], first)
"""


def study(folder: Path, files: list[str]) -> CountTable:
    """Read here, and not by the readers, so that only the statistics are on trial."""

    def rows(name: str) -> list[list[str]]:
        with (folder / name).open() as lines:
            cells = csv.reader(lines, delimiter="\t" if name.endswith(".tsv") else ",")
            return [row for row in cells if not row[0].startswith(("# ", "#q2"))]

    cells, (header, *sheet) = np.array(rows(files[0])), rows(files[1])
    cells = cells.T if files[0].endswith(".tsv") else cells
    names, by_name = cells[1:, 0].tolist(), {row[0]: row for row in sheet}
    metadata = {column: [by_name[name][place] for name in names] for place, column in enumerate(header) if place}
    return CountTable(sparse.csr_array(cells[1:, 1:].astype(float).astype(np.int64)), names, metadata=metadata)


def checks(folder: Path) -> Iterator[tuple[str, Check]]:
    reference = json.loads((folder / "reference.json").read_text())
    tables = {name: study(folder, case["files"]) for name, case in reference["studies"].items()}
    for name, case in reference["studies"].items():
        table = replace(tables[name], incidence=name == "dune")
        own = [*_incidence(table, case), *_beta(table, case), *(() if table.incidence else _alpha(table, case))]
        yield from ((name, check) for check in own)
    for case in reference["pairs"]:
        yield from ((case["study"], check) for check in _pair(tables[case["study"]], case))


def _level(call: str) -> float:
    return float(call.partition("level = ")[2].partition(",")[0])


def _labels(table: CountTable, column: str) -> np.ndarray:
    return np.unique(table.metadata[column], return_inverse=True)[1]


def _p_check(quantity: str, ours: float, theirs: dict[str, Any]) -> Check:
    """Within four standard errors of the two sets of permutations."""
    draws = int(theirs["call"].partition("permutations = ")[2].strip(")").partition(",")[0])
    error = np.sqrt(max(ours, theirs["p"]) * (1 / draws + 1 / permutation.PERMUTATIONS))
    return Check(quantity, ours, theirs["p"], rounding=4 * error)


def _profiles(survey: Survey, by: str, call: str, theirs: dict[str, Any], kind: str) -> Iterator[Check]:
    profile, tolerance = (
        (at_sizes(survey, _level(call)), EXACT) if by == "size" else (at_coverages(survey, _level(call)), SEARCHED)
    )
    for ours, value in zip(profile[2:], theirs["q012"], strict=True):
        yield Check(f"{kind}: Hill numbers by {by} (iNEXT)", ours.estimate[0], value, tolerance)


def _incidence(table: CountTable, case: dict[str, Any]) -> Iterator[Check]:
    theirs = case["incidence"]
    for name, values in theirs["asymptote"]["groups"].items():
        own = table.counts[np.flatnonzero(np.array(table.metadata[case["group"]]) == name)]
        survey = Survey(FrequencyTable.from_counts(np.bincount(own.indices)), own.shape[0])
        whole = (richness(survey)["chao2"], asymptotic_q1(survey), asymptotic_q2(survey))
        for order, seen, estimated in zip(INEXT_ORDERS, at_sizes(survey, own.shape[0])[2:], whole, strict=True):
            yield Check("group: observed Hill numbers (iNEXT)", seen.estimate[0], values["observed"][order])
            yield Check("group: asymptotic Hill numbers (iNEXT)", estimated.estimate[0], values["estimated"][order])
        for by in ("size", "coverage"):
            yield from _profiles(survey, by, theirs[by]["call"], theirs[by]["groups"][name], "group")


def _alpha(table: CountTable, case: dict[str, Any]) -> Iterator[Check]:
    samples, depth = {each.name: each for each in table.each_sample()}, int(case["kept"]["rule"].split()[-1])
    for by in ("size", "coverage"):
        for name, theirs in case[f"hill_{by}"]["samples"].items():
            yield from _profiles(Survey(samples[name].table), by, case[f"hill_{by}"]["call"], theirs, "sample")

    def grouped(call: str) -> Any:
        column = call.partition("~ ")[2].partition(",")[0]
        return groups.run(replace(table, poolable=False), Context(Options(group_by=column, depth=depth)))

    for order, theirs in (("q0", case["tests"]["rarefied"]), ("q1", case["tests"]["q1_size"])):
        ours = grouped(theirs["welch"]["call"])
        for level in ours.levels:
            yield Check("group means (vegan, iNEXT)", getattr(level, order).estimate, theirs["group_means"][level.name])
        yield Check("Welch's t (R)", ours.tests[order].welch_f ** 0.5, abs(theirs["welch"]["statistic"]))
        if anova := theirs.get("welch_anova"):
            yield Check("Welch's F (R)", grouped(anova["call"]).tests[order].welch_f, anova["statistic"])
    for sample in ours.samples:
        yield Check("rarefied richness (vegan)", sample.q0, case["rarefy"]["values"][sample.name])

    # These values are extrapolated for some samples, which a test of groups never is.
    theirs, kept = case["tests"]["q0_coverage"], [sample.name for sample in ours.samples]
    values = at_coverages(Survey([samples[name].table for name in kept]), _level(theirs["call"])).q0.estimate
    design = Design.of(np.unique([sample.group for sample in ours.samples], return_inverse=True)[1])
    t = means.mean_test(values, design, np.random.default_rng(0)).welch_f[0] ** 0.5
    yield Check("Welch's t by coverage (R)", t, abs(theirs["welch"]["statistic"]), SEARCHED, rounding=1e-4)
    # At the level 1 - p, the interval of the difference ends at zero.
    gap, _ = means.mean_difference(values, design, 1 - theirs["welch"]["p"])
    yield Check("Welch's interval (R)", (gap.upper - gap.lower)[0] / 2, abs(gap.estimate[0]), SEARCHED, rounding=1e-3)


def _beta(table: CountTable, case: dict[str, Any]) -> Iterator[Check]:
    rows = np.flatnonzero(np.diff(table.counts.indptr))
    counts, rng = table.counts[rows], np.random.default_rng(0)
    dense = counts.toarray()
    shares = dense / dense.sum(axis=1, keepdims=True)
    # Unseen offers neither of these on raw counts, since depth decides the first. They serve to check the tests.
    raw_bray = abs(dense[:, None] - dense).sum(axis=2) / (dense[:, None] + dense).sum(axis=2)
    horn = 1 - 2 * shares @ shares.T / np.add.outer(*[(shares**2).sum(axis=1)] * 2)
    matrices = {
        "bray": dissimilarity.sorensen(counts, None) if table.incidence else raw_bray,
        "jaccard": dissimilarity.jaccard(counts, None),
        "horn": horn,
        "morisita": dissimilarity.morisita(counts),
    }
    for index, matrix in matrices.items():
        theirs, squares = case["beta"].get(index, {}), matrix**2
        for name, test in theirs.items():
            if name.startswith("adonis2"):
                column, strata = test["call"].partition("~ ")[2].partition(",")[0], test["call"].partition("env$")[2]
                blocks = _labels(table, strata.strip(")"))[rows] if strata else None
                ours = partition(squares, Design.of(_labels(table, column)[rows], blocks), rng)
                yield Check("PERMANOVA F and R² (vegan)", ours.pseudo_f, test["F"])
                yield Check("PERMANOVA F and R² (vegan)", ours.r2, test["R2"])
                yield _p_check("PERMANOVA p, beyond its random error (vegan)", ours.p_value, test)
                if name == "adonis2" and (spread := theirs.get("betadisper_centroid")):
                    yield Check("dispersion F, by centroids (vegan)", ours.unadjusted_spread_f, spread["F"])
        if pcoa := theirs.get("pcoa"):
            axes = principal_coordinates(squares)
            for value, expected in zip(
                [*axes.eigenvalues, axes.total], [*pcoa["first3"], pcoa["sum_all"]], strict=True
            ):
                yield Check("PCoA eigenvalues and their sum (R)", value, expected)


def _pair(table: CountTable, case: dict[str, Any]) -> Iterator[Check]:
    two = CountTable(table.counts[[table.samples.index(name) for name in case["samples"]]], case["samples"])
    depth = int(case["avgdist"]["call"].partition("sample = ")[2].partition(",")[0])
    ours, theirs = turnover.run(two, Context(Options(depth=depth))), case["SimilarityPair"]
    yield Check("mean Bray-Curtis, exact", ours.mean, case["avgdist"]["exact_expectation"])
    yield Check("mean Bray-Curtis, beyond 0.001 (vegan)", ours.mean, case["avgdist"]["value"], rounding=1e-3)
    yield Check("Morisita (vegan)", dissimilarity.morisita(two.counts)[0, 1], case["morisita"]["value"])
    (overlap,) = ours.overlaps
    yield Check("shared, seen and estimated (SpadeR)", overlap.seen.shared.estimate, case["shared"])
    yield Check(
        "shared, seen and estimated (SpadeR)", overlap.estimated.shared.estimate, case["ChaoShared"]["Chao1-shared"]
    )
    for basis, sharing in (("Empirical", overlap.seen), ("estimated", overlap.estimated)):
        for (_, value), (block, name, rounding) in zip(sharing.similarity, SPADER_SIMILARITIES, strict=True):
            yield Check("similarities (SpadeR)", value, theirs[f"{basis}_{block}"][name], rounding=rounding)


def rejections(
    table: CountTable, groupings: int, thinning: str | None, group_count: int = 2, seed: int = 0
) -> dict[str, float]:
    """The share of random groupings in which each default test has p <= 0.05: among several groups, for any pair.

    One group is thinned by keeping each item "by chance", one time in five, or to "a fifth" of each sample exactly.
    """
    rng, outcomes = np.random.default_rng(seed), defaultdict(list)
    for index in range(groupings):
        labels, counts = rng.permutation(len(table.samples)) % group_count, table.counts.copy()
        for row in np.flatnonzero(labels == 1) if thinning else ():
            own = counts.data[counts.indptr[row] : counts.indptr[row + 1]]
            kept = rng.binomial(own.sum(), 0.2) if thinning == "by chance" else round(own.sum() / 5)
            own[:] = rng.multivariate_hypergeometric(own, kept)
        counts.eliminate_zeros()
        # Samples that cannot be pooled get no forecast by group, which would take most of the time.
        split = CountTable(counts, table.samples, poolable=False, metadata={"group": labels.astype(str).tolist()})
        context = Context(Options(group_by="group", seed=index))
        diversity, composition = groups.run(split, context), turnover.run(split, context)
        if group_count == 2:
            families = {name: [test] for name, test in diversity.tests.items()}
            families |= {"PERMANOVA": [composition.permanova], "spread": [composition.dispersion]}
        else:
            families = {name: test.differences for name, test in diversity.tests.items()}
            families["PERMANOVA"] = composition.permanova.pairs or [composition.permanova]
        for name, tests in families.items():
            outcomes[name].append(min(test.p_value for test in tests) <= 0.05)
        outcomes["kept"].append(len(diversity.samples) / len(table.samples))
    return {name: float(np.mean(values)) for name, values in outcomes.items()}


def size(folder: Path, names: list[str], groupings: int, group_count: int) -> None:
    cases = json.loads((folder / "reference.json").read_text())["studies"]
    for name in names:
        for thinning in (None, "by chance", "a fifth"):
            rates = rejections(study(folder, cases[name]["files"]), groupings, thinning, group_count)
            cells = "  ".join(f"{test} {rate:5.1%}" for test, rate in rates.items())
            print(f"{name:16} {f'thinned {thinning}' if thinning else 'as sampled':18} {cells}", flush=True)


def speed(folder: Path, samples: int, skbio: str | None) -> None:
    """Ours is the whole turnover part, with its pairs of groups and its test of dispersion."""
    row, column, count = runpy.run_path(str(folder / "synthetic.py"))["table"](samples)
    counts, names = sparse.csr_array((count, (row, column)), shape=(samples, 20_000)), list(map(str, range(samples)))
    table = CountTable(counts, names, metadata={"group": [str(sample % 4) for sample in range(samples)]})
    start = time.process_time()
    ours = turnover.run(table, Context(Options(group_by="group")))
    seconds, megabytes = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    lines = {"Unseen": (seconds, megabytes, ours.permanova.pseudo_f, ours.ordination.eigenvalues[0])}
    if skbio:
        with tempfile.NamedTemporaryFile(suffix=".npz") as file:
            sparse.save_npz(file.name, counts)
            one_core = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
            reply = subprocess.run([skbio, "-c", SKBIO, file.name], check=True, stdout=subprocess.PIPE, env=one_core)
        lines["scikit-bio"] = tuple(map(float, reply.stdout.split()))
    for name, (took, memory, f, first) in lines.items():
        print(f"{name:11} {took:6.2f} s  {memory:5.0f} MB  pseudo-F {f:.6f}  first eigenvalue {first:.6f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("what", choices=("reference", "size", "pairs", "speed"))
    parser.add_argument("--groupings", type=int, default=1000)
    parser.add_argument("--permutations", type=int, default=199, help="of each test, when measuring size")
    parser.add_argument("--groups", type=int, default=3, help="when measuring the size of tests between pairs")
    parser.add_argument("--studies", nargs="+", choices=STUDIES_OF_COUNTS, default=STUDIES_OF_COUNTS)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--skbio", help="a Python that has scikit-bio")
    arguments = parser.parse_args()
    folder = arguments.folder / "data" / "studies"
    with threadpool_limits(1):
        if arguments.what == "reference":
            sys.exit(report(checks(folder)))
        elif arguments.what in ("size", "pairs"):
            permutation.PERMUTATIONS = arguments.permutations
            size(folder, arguments.studies, arguments.groupings, arguments.groups if arguments.what == "pairs" else 2)
        else:
            speed(folder, arguments.samples, arguments.skbio)


if __name__ == "__main__":
    main()
