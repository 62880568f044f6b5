"""Forecasts of the categories seen at least r times, beside preseqR's ds.rSAC.

python -m benchmarks.forecasts.at_least DATA_FOLDER [--rscript PATH], where PATH is an Rscript that has preseqR.
"""

import argparse
import subprocess
from pathlib import Path

import numpy as np

from benchmarks.forecasts.forecast_cases import Case, fresh_cuts, log_ratio, stored_cases
from benchmarks.forecasts.unit_cases import fresh_unit_cuts, unit_tables
from unseen.stats.forecast.posterior import Posterior, posteriors, unit_posterior
from unseen.stats.intervals import whole_limits
from unseen.stats.table import Floats, FrequencyTable

TIMES = (2, 5, 10)
FACTORS = (2, 10)
# Each line of input is a factor and then pairs of count and categories.
PEER = f"""
suppressMessages(library(preseqR))
for (line in readLines("stdin")) {{
  x <- as.numeric(strsplit(line, " ")[[1]]); n <- matrix(x[-1], ncol = 2, byrow = TRUE)
  cat(sapply(c{TIMES}, function(r) tryCatch(ds.rSAC(n, r)(x[1]), error = function(e) NaN)), "\\n")
}}
"""


def peer_forecasts(cases: list[Case], rscript: Path) -> Floats:
    lines = (" ".join(map(str, [1 + case.additional / case.table.n, *np.ravel(case.table.pairs())])) for case in cases)
    reply = subprocess.run(
        [rscript, "-e", PEER.strip()], input="\n".join(lines), text=True, capture_output=True, check=True
    )
    return np.loadtxt(reply.stdout.splitlines())


def report(
    title: str, fitted: list[Posterior], further: list[int], targets: list[FrequencyTable], peer: Floats
) -> None:
    """Cases that the peer fails on are left out of its error."""
    factors = np.array([round(1 + more / each.n) for each, more in zip(fitted, further, strict=True)])
    truths = np.array([target.k - target.fewer_than(TIMES) for target in targets])
    bands = [
        [whole_limits(each.at_least(times, np.array([float(more)]), 0.95))[:, 0] for times in TIMES]
        for each, more in zip(fitted, further, strict=True)
    ]
    estimate, lower, upper = np.transpose(bands, (2, 0, 1))
    errors, held = np.abs(log_ratio(np.array([estimate, peer]), truths)), (lower <= truths) & (truths <= upper)
    rows = {
        f"r = {times}, ×{factor}": np.outer(np.isclose(factors, factor, rtol=0.4), np.equal(TIMES, times))
        for factor in FACTORS
        for times in TIMES
    }
    print(f"\n| {len(fitted)} {title} | error | preseqR's | held | width |\n" + "|---" * 5 + "|")
    for name, row in (rows | {"all": np.ones_like(held)}).items():
        ours, theirs = errors[0][row], errors[1][row & np.isfinite(peer)]
        peers = f"{theirs.mean():.3f}" if theirs.size else ""
        width = np.median(log_ratio(upper, lower)[row])
        print(f"| {name} | {ours.mean():.3f} | {peers} | {held[row].mean():.1%} | {width:.2f} |")


def main(folder: Path, rscript: Path | None) -> None:
    rng = np.random.default_rng(1)
    sources = {case.source for case in stored_cases(folder, "real")}
    cases = [case for case in fresh_cuts(folder, sources, 3, rng) if case.factor in FACTORS]
    peer = peer_forecasts(cases, rscript) if rscript else np.full((len(cases), len(TIMES)), np.nan)
    fitted = posteriors([case.table for case in cases], [1] * len(cases))
    report("cuts of counts", fitted, [case.additional for case in cases], [case.target for case in cases], peer)

    cuts = [cut for cut in fresh_unit_cuts(unit_tables(folder / "forecast/units"), 3, rng) if cut.factor in FACTORS]
    fitted = [unit_posterior(cut.table, cut.units, cut.by_unit) for cut in cuts]
    no_peer = np.full((len(cuts), len(TIMES)), np.nan)
    report("cuts of units", fitted, [cut.additional for cut in cuts], [cut.target for cut in cuts], no_peer)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rscript", type=Path)
    main(**vars(parser.parse_args()))
