"""The fits of shape beside those of the R package sads: their log-likelihoods, and processor time after imports.

python -m benchmarks.methods.sads DATA_FOLDER [--rscript Rscript]

Both fit the four laws that they share. Our time, the median of five runs, also takes in the other two, and every
parameter's limits. The log-likelihoods in the folder's reference.json are compared too, and our Poisson-lognormal's
with plain quadrature on every data set. The exit status is 1 if a target is missed.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

from benchmarks.data_folder import counts_path, data_set
from unseen.analysis.shape.run import Rivals
from unseen.stats.table import FrequencyTable

TIMED = ("bci_trees_10cm", "mammal_species_per_genus", "mta_lost_found_2014", "naegleria_aerobic", "apple_orchard_soil")
NAMES = {"poilog": "poisson_lognormal", "ls": "log_series", "geom": "geometric", "power": "power_law"}
MOST_GAP, LEAST_SPEEDUP = 0.05, 10
SCRIPT = """
suppressMessages(library(sads))
rows <- read.delim(commandArgs(TRUE)[1]); x <- rep(rows[[1]], rows[[2]])
spent <- system.time(found <- sapply(c("poilog", "ls", "geom", "power"), function(law) logLik(fitsad(x, law))))
cat(spent[[1]] + spent[[2]], format(found, digits = 12))
"""


def fitted(table: FrequencyTable) -> tuple[dict[str, float], float]:
    start, rivals = time.process_time(), Rivals(table, 1)
    found = {name: rivals.described(name, 0.95).log_likelihood for name in rivals.fits}
    return found, time.process_time() - start


def by_quadrature(table: FrequencyTable, mu: float, sigma: float) -> float:
    """On an even grid about each count, or for small counts on one that spans the whole normal law."""
    wide = np.arange(mu - 12 * sigma, mu + 12 * sigma, 0.02)
    seen, total = -np.expm1(-np.exp(wide)) @ stats.norm.pdf(wide, mu, sigma) * 0.02, 0.0
    for j, f in zip(table.j, table.f, strict=True):
        u = wide if j < 100 else np.log(j) + np.linspace(-15, 15, 301) / np.sqrt(j)
        total += f * np.log(stats.poisson.pmf(j, np.exp(u)) @ stats.norm.pdf(u, mu, sigma) * np.ptp(u) / (u.size - 1))
    return total - table.k * np.log(seen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rscript", default="Rscript")
    folder, rscript = vars(parser.parse_args()).values()
    missed = False
    for name in TIMED:
        command = [rscript, "-e", SCRIPT.strip().replace("\n", ";"), str(counts_path(folder, name))]
        seconds, *theirs = map(float, subprocess.run(command, capture_output=True, check=True).stdout.split())
        runs = [fitted(data_set(folder, name)) for _ in range(5)]
        ours, spent = runs[0][0], np.median([spent for _, spent in runs])
        gap = max(abs(ours[model] - value) for model, value in zip(NAMES.values(), theirs, strict=True))
        print(f"{name:26} sads {seconds:.2f} s, ours {spent:.3f} s: {seconds / spent:.0f} times; gap {gap:.3f}")
        missed |= gap > MOST_GAP or seconds / spent < LEAST_SPEEDUP
    for name, entry in json.loads((folder / "reference.json").read_text())["datasets"].items():
        if (table := FrequencyTable.from_pairs(entry["freq_of_freq"])).k < table.n:
            ours, theirs = fitted(table)[0], entry["peers"].get("sads", {})
            laws = (NAMES | {"nbinom": "negative_binomial"}).items()
            gains = {law: ours[own] - theirs[law]["loglik"] for law, own in laws if "loglik" in theirs.get(law, {})}
            print(f"{name:26} ours less sads':", *(f"{law} {gain:.3f}" for law, gain in gains.items()))
            missed |= min(gains.values(), default=0) < -MOST_GAP
    gaps = {}
    for path in sorted((folder / "data" / "counts").iterdir()):
        rivals = Rivals(data_set(folder, path.stem), 1)
        plain = by_quadrature(rivals.table, **rivals.estimates("poisson_lognormal"))
        gaps[path.stem] = abs(plain - rivals.fits["poisson_lognormal"].log_likelihood)
    print(f"Widest gap to quadrature in {len(gaps)} data sets: {max(gaps.values()):.4f}, on {max(gaps, key=gaps.get)}")
    sys.exit(missed or max(gaps.values()) > MOST_GAP)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
