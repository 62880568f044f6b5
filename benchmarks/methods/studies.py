"""Groups and turnover on real studies: agreement with other programs, and speed.

python -m benchmarks.methods.studies DATA_FOLDER reference
python -m benchmarks.methods.studies DATA_FOLDER speed [--samples 1000] [--skbio PYTHON] [--vegan]

The folder holds data/studies/, with its reference.json, terms.json and synthetic.py.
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
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse, stats
from threadpoolctl import threadpool_limits

from benchmarks.methods.reference import EXACT, SEARCHED, Check, report
from unseen.analysis.context import Context
from unseen.analysis.options import Options
from unseen.analysis.study import groups, turnover
from unseen.data import CountTable
from unseen.stats.diversity.richness import richness
from unseen.stats.diversity.standardise import asymptotic_q1, asymptotic_q2, at_coverages, at_sizes
from unseen.stats.diversity.survey import Survey
from unseen.stats.study import design, dissimilarity, ordination
from unseen.stats.study.design import Design, Term, Variable
from unseen.stats.study.means import Fit
from unseen.stats.table import FrequencyTable

# The options of each model in terms.json.
MODELS = {
    "WatrCont": {"along": "WatrCont"},
    "Topo + WatrCont": {"group_by": "Topo", "adjust_for": "WatrCont"},
    "Topo + Shrub": {"group_by": "Topo", "adjust_for": "Shrub"},
    "Topo x Shrub": {"group_by": ["Topo", "Shrub"]},
    "Substrate": {"group_by": "Substrate"},
    "Topo, where Substrate is Sphagn1 or Interface": {"group_by": "Topo"},
    "Management + A1": {"group_by": "Management", "along": "A1"},
    "richness along WatrCont": {"along": "WatrCont"},
    "richness, Hummock less Blanket, adjusted for WatrCont": {"group_by": "Topo", "adjust_for": "WatrCont"},
    "spread by Topo": {"group_by": "Topo"},
    "spread by Management": {"group_by": "Management"},
}
VEGAN = """
library(vegan)
cells <- read.table(commandArgs(TRUE)[1])
counts <- matrix(0, max(cells$V1) + 1, 20000)
counts[cbind(cells$V1 + 1, cells$V2 + 1)] <- cells$V3
row <- seq_len(nrow(counts)) - 1
env <- data.frame(a = factor(row %% 4), b = factor((row %/% 4) %% 3), x = (row * 37) %% 101)
index <- system.time(d <- vegdist(counts))
test <- system.time(fit <- adonis2(d ~ a + b + x, env, by = "margin"))
cat(sum(index[1:2]), sum(test[1:2]), fit$F[1])
"""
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
pcoa(matrix)
print(time.process_time() - start, resource.getrusage(0).ru_maxrss / 1024, test["test statistic"])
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
    terms = json.loads((folder / "terms.json").read_text())
    for name in ("mite", "dune"):
        for model, theirs in terms[name].items():
            yield from ((name, check) for check in _model(tables[name], model, theirs))


def rows_of(table: CountTable, rows: np.ndarray) -> CountTable:
    metadata = {name: [values[row] for row in rows] for name, values in table.metadata.items()}
    return CountTable(table.counts[rows], [table.samples[row] for row in rows], metadata=metadata)


def _model(table: CountTable, model: str, theirs: Any) -> Iterator[Check]:
    if ", where" in model:
        table = rows_of(table, np.flatnonzero(np.isin(table.metadata["Substrate"], ["Sphagn1", "Interface"])))
    context = Context(Options(rarefy=False, **MODELS[model]))
    if model.startswith("richness"):
        test = groups.run(table, context).tests["q0"]
        ours, sign = (test.slope, 1) if test.slope else (test.differences[0], -1)
        error = (ours.upper - ours.estimate) / stats.t.ppf(0.975, test.freedom)
        yield Check(
            "slope or adjusted difference (R)", sign * ours.estimate, next(iter(theirs.values())), rounding=5e-9
        )
        yield Check("its standard error (R)", error, theirs["se"], rounding=5e-9)
    elif model.startswith("spread"):
        spread = turnover.run(table, context).dispersion
        yield Check("dispersion F, adjusted (vegan)", spread.f, theirs["f"])
        yield _p_check("dispersion p, beyond its random error (vegan)", spread.p_value, theirs["p_value"])
    else:
        ours = {term.name: term for term in turnover.run(table, context).terms}
        for row in theirs:
            for key in ("df", "pseudo_f", "r2"):
                yield Check("terms: df, F and R² (vegan)", getattr(ours[row["term"]], key), row[key], rounding=5e-9)
            yield _p_check("terms: p, beyond its random error (vegan)", ours[row["term"]].p_value, row["p_value"])


def _factor(labels: np.ndarray, blocks: np.ndarray | None = None) -> Term:
    return Design([Variable(labels, True)], [(0,)], blocks).term((0,))


def _level(call: str) -> float:
    return float(call.partition("level = ")[2].partition(",")[0])


def labels_of(table: CountTable, column: str) -> np.ndarray:
    return np.unique(table.metadata[column], return_inverse=True)[1]


def _p_check(quantity: str, ours: float, theirs: float, draws: int = 9999) -> Check:
    """Within four standard errors of the two sets of permutations."""
    return Check(
        quantity, ours, theirs, rounding=4 * np.sqrt(max(ours, theirs) * (1 / draws + 1 / design.PERMUTATIONS))
    )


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
        if ours.tests[order].verdict != "unfair":
            yield Check("Welch's p (R)", ours.tests[order].p_value, theirs["welch"]["p"], 1e-5)
        if anova := theirs.get("welch_anova"):
            yield Check("Welch's F (R)", grouped(anova["call"]).tests[order].welch_f, anova["statistic"])
    for sample in ours.samples:
        yield Check("rarefied richness (vegan)", sample.q0, case["rarefy"]["values"][sample.name])

    # These values are extrapolated for some samples, which a test of groups never is.
    theirs, kept = case["tests"]["q0_coverage"], [sample.name for sample in ours.samples]
    values = at_coverages(Survey([samples[name].table for name in kept]), _level(theirs["call"])).q0.estimate
    fit = Fit(values, _factor(np.unique([sample.group for sample in ours.samples], return_inverse=True)[1]))
    t = fit.tests(np.random.default_rng(0), permute=False)[0].f ** 0.5
    yield Check("Welch's t by coverage (R)", t, abs(theirs["welch"]["statistic"]), SEARCHED, rounding=1e-4)
    # At the level 1 - p, the interval of the difference ends at zero.
    gap, _ = fit.estimates(np.array([[1.0, -1]]), 1 - theirs["welch"]["p"])
    yield Check("Welch's interval (R)", np.ptp(gap) / 2, abs(gap.estimate.item()), SEARCHED, rounding=1e-3)


def _beta(table: CountTable, case: dict[str, Any]) -> Iterator[Check]:
    rows = np.flatnonzero(np.diff(table.counts.indptr))
    counts, rng = table.counts[rows], np.random.default_rng(0)
    dense = counts.toarray()
    shares = dense / dense.sum(axis=1, keepdims=True)
    # Unseen does not offer this index. It serves to check the tests.
    horn = 1 - 2 * shares @ shares.T / np.add.outer(*[(shares**2).sum(axis=1)] * 2)
    matrices = {
        "bray": dissimilarity.sorensen(counts, None) if table.incidence else dissimilarity.plain_bray_curtis(counts),
        "jaccard": dissimilarity.jaccard(counts, None),
        "horn": horn,
        "morisita": dissimilarity.morisita(counts),
    }
    for index, matrix in matrices.items():
        theirs, squares = case["beta"].get(index, {}), matrix**2
        for name, test in theirs.items():
            if name.startswith("adonis2"):
                column, strata = test["call"].partition("~ ")[2].partition(",")[0], test["call"].partition("env$")[2]
                blocks = labels_of(table, strata.strip(")"))[rows] if strata else None
                term = _factor(labels_of(table, column)[rows], blocks)
                ours, _ = ordination.permanova(squares, term, rng)
                yield Check("PERMANOVA F and R² (vegan)", ours.f, test["F"])
                yield Check("PERMANOVA F and R² (vegan)", ours.r2, test["R2"])
                draws = int(test["call"].partition("permutations = ")[2].strip(")").partition(",")[0])
                yield _p_check("PERMANOVA p, beyond its random error (vegan)", ours.p_value, test["p"], draws)
                if name == "adonis2" and (spread := theirs.get("betadisper_centroid")):
                    f = ordination.spread(squares, term, rng).unadjusted_f
                    yield Check("dispersion F, by centroids (vegan)", f, spread["F"])
        if pcoa := theirs.get("pcoa"):
            axes = ordination.principal_coordinates(squares)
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


def speed(folder: Path, samples: int, skbio: str | None, vegan: bool) -> None:
    """Ours is the whole turnover part: with its ordination, pairs of groups, F2 and test of spread."""
    cells = runpy.run_path(str(folder / "synthetic.py"))["table"](samples)
    counts, rows = sparse.csr_array((cells[2], cells[:2]), shape=(samples, 20_000)), np.arange(samples)
    columns = {"a": rows % 4, "b": rows // 4 % 3, "x": rows * 37 % 101}
    metadata = {name: list(map(str, values)) for name, values in columns.items()}
    table = CountTable(counts, list(map(str, rows)), metadata=metadata)
    for name, options in (
        ("one factor", {"group_by": "a"}),
        ("a × b + x", {"group_by": ["a", "b"], "adjust_for": "x"}),
    ):
        start = time.process_time()
        f = turnover.run(table, Context(Options(**options))).permanova.pseudo_f
        seconds, megabytes = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"Unseen, {name}: {seconds:.2f} s, {megabytes:.0f} MB, pseudo-F {f:.6f}", flush=True)

    def reply(*command: str) -> list[float]:
        one_core = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        return list(
            map(float, subprocess.run(command, check=True, stdout=subprocess.PIPE, env=one_core).stdout.split())
        )

    with tempfile.TemporaryDirectory() as scratch:
        if skbio:
            sparse.save_npz(f"{scratch}/counts.npz", counts)
            found = reply(skbio, "-c", SKBIO, f"{scratch}/counts.npz")
            print("scikit-bio, one factor: {:.2f} s, {:.0f} MB, pseudo-F {:.6f}".format(*found), flush=True)
        if vegan:
            np.savetxt(f"{scratch}/cells.txt", cells.T, fmt="%d")
            Path(scratch, "vegan.R").write_text(VEGAN)
            found = reply("Rscript", f"{scratch}/vegan.R", f"{scratch}/cells.txt")
            print("vegan, a + b + x: vegdist {:.2f} s, adonis2 {:.2f} s, pseudo-F {:.6f}".format(*found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("what", choices=("reference", "speed"))
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--skbio", help="a Python that has scikit-bio")
    parser.add_argument("--vegan", action="store_true", help="needs Rscript, with vegan")
    arguments = parser.parse_args()
    folder = arguments.folder / "data" / "studies"
    with threadpool_limits(1):
        if arguments.what == "reference":
            sys.exit(report(checks(folder)))
        speed(folder, arguments.samples, arguments.skbio, arguments.vegan)


if __name__ == "__main__":
    main()
