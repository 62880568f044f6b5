"""Hill curves of orders 0, 1 and 2 with bands, timed beside iNEXT(x, q=c(0,1,2)) in one run.

python -m benchmarks.speed.hill_curves DATA_FOLDER [--rscript PATH]

Both sides are timed in processor seconds, after their imports. Ours is the whole diversity part, of which the curves
are one piece. The widths of the bands are compared too, at the size of the sample.
"""

import argparse
import statistics
import subprocess
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.data_folder import counts_path, read_table
from harness.samples import diversity_of
from unseen.analysis.context import Context
from unseen.analysis.diversity import Diversity
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.stats.table import FrequencyTable

DATA_SETS = ("naegleria_aerobic", "bci_trees_10cm")
REPEATS = 9
INEXT = """
suppressMessages(library(iNEXT))
set.seed(0)
rows <- read.delim(commandArgs(TRUE)[1])
x <- as.numeric(rep(rows[[1]], rows[[2]]))
took <- system.time(curves <- iNEXT(x, q = c(0, 1, 2))$iNextEst$size_based)
observed <- curves[curves$m == sum(x), ]
cat(sum(took[1:2]), nrow(curves) / 3, observed$qD.UCL - observed$qD.LCL)
"""


def time_ours(table: FrequencyTable) -> tuple[float, Diversity]:
    start = time.process_time()
    result = diversity_of(Sample("", table), Context(Options()))
    return time.process_time() - start, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds data/counts/")
    parser.add_argument("--rscript", default="Rscript")
    arguments = parser.parse_args()
    for name in DATA_SETS:
        path = counts_path(arguments.folder, name)
        reply = subprocess.run([arguments.rscript, "-e", INEXT, path], check=True, stdout=subprocess.PIPE, text=True)
        theirs, points, *their_widths = map(float, reply.stdout.split())
        table = read_table(path)
        with threadpool_limits(1):
            runs = [time_ours(table) for _ in range(REPEATS)]
        ours, result = statistics.median(seconds for seconds, _ in runs), runs[0][1]
        print(
            f"{name}: iNEXT {theirs:.1f} s for {points:.0f} sizes, ours {1000 * ours:.1f} ms for "
            f"{len(result.curves.sizes)}: {theirs / ours:,.0f} times faster"
        )
        for (order, value), width in zip(result.observed.hill, their_widths, strict=True):
            print(f"  width of the {order} band: iNEXT {width:.3g}, ours {value.upper - value.lower:.3g}")


if __name__ == "__main__":
    main()
