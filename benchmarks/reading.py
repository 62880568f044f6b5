"""Times `read` beside `pandas.read_csv` on generated files, in one process.

python -m benchmarks.reading [--repeats 7]

`read` also finds the layout, merges repeated labels and builds every sample's frequency table. The time is that of
the processor, summed over threads.
"""

import argparse
import io
import time
from collections.abc import Callable

import numpy as np
import pandas as pd

from unseen.limits import Limits
from unseen.readers.inputs import Inputs, Source
from unseen.readers.options import ReadOptions
from unseen.readers.read import read


def labelled(pattern: str, rng: np.random.Generator) -> bytes:
    counts = rng.zipf(1.8, 1_000_000) % 10**7 + 1
    return ("label,count\n" + "".join(map(pattern.format, rng.permutation(counts.size), counts))).encode()


def table(filled: float, kind: type, rng: np.random.Generator) -> bytes:
    counts = np.ceil(rng.lognormal(1, 1.8, (10_000, 500))) * (rng.random((10_000, 500)) < filled)
    frame = pd.DataFrame(counts.astype(kind)).add_prefix("S").add_prefix("OTU_", axis=0)
    return frame.to_csv(index_label="otu").encode()


def log(rng: np.random.Generator) -> bytes:
    return "".join(f"item_{code}\n" for code in rng.zipf(1.3, 1_000_000)).encode()


FILES: dict[str, Callable[[np.random.Generator], bytes]] = {
    "a million labels and counts": lambda rng: labelled("species_{},{}\n", rng),
    "the same, quoted": lambda rng: labelled('"species {}",{}\n', rng),
    "10,000 by 500, 30% filled": lambda rng: table(0.3, int, rng),
    "10,000 by 500, 5% filled": lambda rng: table(0.05, int, rng),
    "10,000 by 500, all filled": lambda rng: table(1, int, rng),
    "10,000 by 500, written 12.0": lambda rng: table(0.3, float, rng),
    "a log of a million lines": log,
}


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    repeats = parser.parse_args().repeats
    print(f"{'file':30}{'MB':>5}{'read, s':>10}{'pandas, s':>11}{'ratio':>7}")
    for name, make in FILES.items():
        content = make(np.random.default_rng(0))
        ours, theirs = np.min(
            [
                (
                    seconds(read, Inputs(Source(content)), ReadOptions(), Limits()),
                    seconds(pd.read_csv, io.BytesIO(content)),
                )
                for _ in range(repeats)
            ],
            axis=0,
        )
        print(f"{name:30}{len(content) / 1e6:5.0f}{ours:10.3f}{theirs:11.3f}{ours / theirs:7.2f}")


if __name__ == "__main__":
    main()
