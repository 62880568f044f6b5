"""The `shape` part, timed beside the literal implementation in one run, on one core.

python -m benchmarks.speed.shape DATA_FOLDER, where the folder holds baseline.py and data/counts/.

Times are processor seconds after imports; ours is the median over seeds. Memory is the peak resident size of a new
process that runs the part once. The exit status is 1 if a target is missed.
"""

import argparse
import resource
import runpy
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.data_folder import data_set
from unseen.analysis.context import Context
from unseen.analysis.options import Options
from unseen.analysis.shape.run import run_batch
from unseen.data import Sample
from unseen.stats.table import FrequencyTable

REFERENCE = "brown_corpus_words"
LEAST_SPEEDUPS = {
    REFERENCE: 50,
    "debian_files_per_directory": 20,
    "cath_superfamilies": 10,
    "mta_lost_found_2014": 2,
    "naegleria_aerobic": 2,
}
TOO_LARGE_FOR_BASELINE = ("twitter_followers", "exome_reads_1M", "kmers_31")
MOST_TIMES_REFERENCE, MOST_MEGABYTES = 5, 500
SEEDS = range(7)


def seconds(table: FrequencyTable, seed: int) -> float:
    start = time.process_time()
    run_batch([Sample("", table)], [Context(Options(seed=seed))])
    return time.process_time() - start


def peak_megabytes(table: FrequencyTable) -> float:
    seconds(table, 0)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    tables = {name: data_set(folder, name) for name in (*LEAST_SPEEDUPS, *TOO_LARGE_FOR_BASELINE)}
    # First, since a child inherits its parent's peak.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        memory = dict(zip(tables, pool.map(peak_megabytes, tables.values()), strict=True))
    baseline = runpy.run_path(str(folder / "baseline.py"))["analyse"]
    ours, missed = {}, False
    with threadpool_limits(1):
        for name, table in tables.items():
            ours[name] = statistics.median(seconds(table, seed) for seed in SEEDS)
            if name in LEAST_SPEEDUPS:
                start = time.process_time()
                literal = baseline(np.repeat(table.counts, table.categories))["kl"]["random_tree"]
                theirs = time.process_time() - start
                met = theirs / ours[name] >= LEAST_SPEEDUPS[name]
                found = (
                    f"baseline {theirs:.2f} s: {theirs / ours[name]:.0f} times faster (target {LEAST_SPEEDUPS[name]})"
                )
                (shape,) = run_batch([Sample("", table)], [Context(Options())])
                found += f"; tree's KL {shape.models['random_tree'].median_kl:.3f}, its {np.median(literal):.3f}"
            else:
                ratio = ours[name] / ours[REFERENCE]
                met = ratio <= MOST_TIMES_REFERENCE and memory[name] < MOST_MEGABYTES
                found = f"{ratio:.2f} times {REFERENCE} (target {MOST_TIMES_REFERENCE}, in {MOST_MEGABYTES} MB)"
            print(f"{name:28}{1000 * ours[name]:5.0f} ms {memory[name]:5.0f} MB  {found}{'' if met else '  MISSED'}")
            missed |= not met
    sys.exit(missed)


if __name__ == "__main__":
    main()
