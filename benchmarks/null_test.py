"""How often the null test rejects, at the 5% level, samples that the literal tree model made.

python -m benchmarks.null_test [--samples 1000]

The test's null hypothesis is the paper's model: trees of q(n, k) leaves, kept if within 1% of k. The second figure
is for trees of that q with none left out, which is a wider hypothesis than the one tested.
"""

import argparse

import numpy as np

from tests.shape import oracle
from unseen.analysis.context import Context
from unseen.analysis.options import Options
from unseen.analysis.shape.run import run
from unseen.data import Sample
from unseen.stats.table import FrequencyTable, Integers
from unseen.stats.tree.depth import leaves_for

# The sizes of a spider survey, the lost property of New York's transit system, a soil sample and an EST library.
SIZES = ((252, 37), (453_157, 221), (11_740, 1000), (959, 473))


def rejected(samples: list[Integers]) -> float:
    """Each sample goes through the whole part, which finds q again from its own n and k."""
    shapes = (
        run(Sample("", FrequencyTable.from_counts(counts)), Context(Options(seed=seed)))
        for seed, counts in enumerate(samples)
    )
    return float(np.mean([shape.null_test.rejected for shape in shapes]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1000)
    samples = parser.parse_args().samples
    rng = np.random.default_rng(0)
    print("| n | k | q | kept trees rejected | all trees rejected |\n|---:|---:|---:|---:|---:|")
    for n, k in SIZES:
        q = round(leaves_for(n, k))
        kept, every = (rejected(oracle.realizations(n, k, q, samples, tolerance, rng)) for tolerance in (0.01, np.inf))
        print(f"| {n:,} | {k:,} | {q:,} | {kept:.1%} | {every:.1%} |", flush=True)


if __name__ == "__main__":
    main()
