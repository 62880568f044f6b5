"""Redraws figures 1b and 3-8 of D'Amico, Rabadan and Kleban (2017), and prints the findings as a table.

python -m benchmarks.methods.paper FOLDER [--out paper.html] [--realizations 100]

Every file in the folder, or in its data/counts/ if it has that, is one data set. Those named by --flat are not
hierarchies, and go to figures 5 and 7. Figure 8 is drawn for the one named by --robustness, or else for the one
with the largest q/k.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import stats

import unseen
from unseen.analysis.results import SampleResult
from unseen.analysis.shape.result import MODEL_LABELS, Shape
from unseen.figures import shape as figures
from unseen.figures.figure import Figure
from unseen.figures.shape import normality
from unseen.figures.terms import Terms
from unseen.report.files import offline_file
from unseen.report.page import Fold, Page, Pair, Section
from unseen.rounding import about

FLAT = ("german_municipalities_2023", "us_counties_2010", "world_population_2014")
# Published from this count upwards. The other data sets without singletons are censuses.
CUT = {"us_baby_names_2017": 5}
ROBUSTNESS = "debian_files_per_directory"


def analyse(path: Path, realizations: int) -> SampleResult:
    result = unseen.analyze(path, parts=["shape"], realizations=realizations, min_count=CUT.get(path.stem, 1))
    return result.all_samples[-1].model_copy(update={"name": path.stem})


def panels(number: int, title: str, samples: list[SampleResult], draw: Callable[[Shape], Figure]) -> Section:
    """One panel a data set. They are folded, since a browser takes a while over many."""
    charts = [replace(draw(one.shape), name=f"figure-{number}-{one.name}", title=one.name) for one in samples]
    pairs = [Pair(charts[start : start + 2]) for start in range(0, len(charts), 2)]
    return Section(f"figure-{number}", "", f"Figure {number}. {title}", [Fold(f"{len(charts)} data sets", pairs)])


def page(samples: list[SampleResult], flat: list[str], robust: SampleResult, realizations: int) -> Page:
    def ranks(shape: Shape) -> Figure:
        return figures.rank_abundance(shape.rank_curves, Terms(), shape)

    def divergences(shape: Shape) -> Figure:
        return figures.divergences(shape, Terms())

    by_w = sorted(samples, key=lambda one: -one.shape.shapiro_w)
    nested, others = ([one for one in samples if (one.name in flat) == is_flat] for is_flat in (False, True))
    overview = normality(samples, Terms())
    check = unseen.predict_tree(robust.n, robust.k, extras=["robustness"], realizations=realizations).robustness
    sections = [
        Section("figure-1b", "", "Figure 1b. Lognormality against sampling depth", [overview] if overview else []),
        panels(
            3,
            "Histograms, in order of W",
            by_w,
            lambda shape: figures.histogram(shape.histogram, Terms(), shape),
        ),
        panels(4, "Rank and abundance", nested, ranks),
        panels(5, "Rank and abundance, where there is no hierarchy", others, ranks),
        panels(6, "KL divergences", nested, divergences),
        panels(7, "KL divergences, where there is no hierarchy", others, divergences),
        Section("figure-8", "", f"Figure 8. The tolerance, on {robust.name}", [figures.robustness(check)]),
    ]
    return Page("A random categorization model for hierarchical taxonomies: the figures redrawn", sections=sections)


def print_findings(samples: list[SampleResult]) -> None:
    print("| data set | q/k | W | tree's KL | best rival | its KL | verdict | null test's p | plausible | Cox's p |")
    print("|---|---:|---:|---:|---|---:|---|---:|---|---:|")
    for one in samples:
        shape = one.shape
        kl = {name: fit.median_kl for name, fit in shape.models.items()}
        tree, rival = kl.pop("random_tree"), min(kl, key=kl.get)
        verdict = " and ".join(MODEL_LABELS[name] for name in shape.nearest)
        print(
            f"| {one.name} | {about(shape.q / one.k) if shape.q else ''} | {shape.shapiro_w:.2f} | {about(tree, 2)} "
            f"| {MODEL_LABELS[rival]} | {about(kl[rival], 2)} | {verdict} | {about(shape.null_test.p_value, 2)} "
            f"| {', '.join(shape.plausible)} | {about(max(fit.p_value or 0 for fit in shape.fits), 2)} |"
        )
    best = [one.shape.null_test.rejected for one in samples if one.shape.nearest == ["random_tree"]]
    tied = sum("random_tree" in one.shape.nearest for one in samples) - len(best)
    rejected = sum(one.shape.null_test.rejected for one in samples)
    print(f"\nOf {len(samples)} data sets the tree is best in {len(best)}, tied in {tied}, and rejected in {rejected}.")
    print(f"It is both best and rejected in {sum(best)}.")
    kept = [one.shape for one in samples if "random_tree" in one.shape.plausible]
    nearest = sum(shape.nearest == ["random_tree"] for shape in kept)
    print(f"By likelihood it is plausible in {len(kept)}, of which it is best by KL in {nearest}.")
    print("Likeliest:", dict(Counter(one.shape.likeliest.model for one in samples)))
    print("Its fit:", dict(Counter(one.shape.likeliest.fit for one in samples)))
    # A sample whose low counts were removed has no q.
    if len(samples := [one for one in samples if one.shape.q]) > 2:
        logs = np.log([(one.shape.q / one.k, one.shape.shapiro_w) for one in samples]).T
        print(f"ln(q/k) and ln W: Pearson {stats.pearsonr(*logs)[0]:.2f}, Spearman {stats.spearmanr(*logs)[0]:.2f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default=Path("paper.html"))
    parser.add_argument("--realizations", type=int, default=100)
    parser.add_argument("--flat", nargs="*", default=FLAT)
    parser.add_argument("--robustness", default=ROBUSTNESS)
    arguments = parser.parse_args()
    counts = arguments.folder / "data" / "counts"
    samples = []
    for path in sorted(filter(Path.is_file, (counts if counts.is_dir() else arguments.folder).iterdir())):
        sample = analyse(path, arguments.realizations)
        if sample.shape and sample.shape.null_test and sample.shape.shapiro_w:
            samples.append(sample)
        else:
            print(f"Left out {path.name}.", *(note.message for note in sample.notes))
    if not samples:
        parser.error("the folder holds no data set that the tree applies to")
    robust = max(samples, key=lambda one: (one.name == arguments.robustness, (one.shape.q or 0) / one.k))
    arguments.out.write_text(offline_file([page(samples, arguments.flat, robust, arguments.realizations)]), "utf-8")
    print_findings(samples)


if __name__ == "__main__":
    main()
