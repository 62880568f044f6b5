"""How often the null test rejects, at the 5% level, samples that the literal tree model made.

python -m benchmarks.null_test [--samples 1000]

No tree is left out, and each is tested with the q that its own n and k give.
"""

import argparse

import numpy as np

from tests.shape import oracle
from unseen.analysis.options import Options
from unseen.stats.table import FrequencyTable
from unseen.stats.tree.depth import leaves_for
from unseen.stats.tree.null_test import departure

# The n and q of a spider survey, the lost property of New York's transit system, a soil sample, an EST library,
# a census of a forest plot and a small collection.
SIZES = ((252, 50), (453_157, 221), (11_740, 1973), (959, 6234), (21_457, 240), (100, 40))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1000)
    samples, rng = parser.parse_args().samples, np.random.default_rng(0)
    print("| n | q | rejected |\n|---:|---:|---:|")
    for n, q in SIZES:
        tables = (
            FrequencyTable.from_counts(oracle.fill(tree, n, rng)) for tree in oracle.binary_shares(q, samples, rng)
        )
        tests = (departure(table, round(leaves_for(n, table.k)), Options().realizations, rng) for table in tables)
        print(f"| {n:,} | {q:,} | {np.mean([test.p_value <= 0.05 for test in tests]):.1%} |", flush=True)


if __name__ == "__main__":
    main()
