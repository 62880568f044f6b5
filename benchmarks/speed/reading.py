"""Times `read` beside `pandas.read_csv` on generated files, in one process; or measures its memory on large ones.

python -m benchmarks.speed.reading [--repeats 7] [--large]

`read` also finds the layout, merges repeated labels and builds the count table. The time is that of the processor.
`--large` writes up to 2 GB to the temporary folder, and reads each file in a process of its own.
"""

import argparse
import gzip
import io
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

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


def long_log(rng: np.random.Generator) -> Iterator[bytes]:
    names = np.array([f"/shop/item/{code:08}\n" for code in range(1_000_000)], dtype="S20")
    yield names.tobytes()
    for _ in range(99):
        yield names[(rng.random(1_000_000) ** 5 * names.size).astype(int)].tobytes()


def dated(rng: np.random.Generator) -> Iterator[bytes]:
    yield b"date,sku\n"
    for day in np.arange("2021-01-01", "2023-09-28", dtype="datetime64[D]").astype(str):
        yield "".join(f"{day},S{code:06}\n" for code in (rng.zipf(1.1, 8800) % 500_000).tolist()).encode()


def paths(rng: np.random.Generator) -> Iterator[bytes]:
    yield b"path,count\n"
    for start in range(0, 7_300_000, 100_000):
        yield "".join(f"d{i % 97}/s{i % 1013}/file{i},{1 + i % 7}\n" for i in range(start, start + 100_000)).encode()


def wide(samples: int, categories: int, rng: np.random.Generator) -> Iterator[bytes]:
    yield gzip.compress("\t".join(["sample", *(f"OTU_{i}" for i in range(categories))]).encode() + b"\n")
    for sample in range(samples):
        row = np.tile(np.frombuffer(b"\t0", np.uint8), categories)
        row[1 + 2 * rng.integers(0, categories, categories // 25)] += np.uint8(1 + sample % 9)
        yield gzip.compress(b"S%d%b\n" % (sample, row.tobytes()), 1)


def biom(rng: np.random.Generator) -> Iterator[bytes]:
    rows, columns = ([{"id": f"{axis}{i}"} for i in range(size)] for axis, size in (("o", 5000), ("s", 6000)))
    data = rng.integers((0, 0, 1), (5000, 6000, 50), (150_000, 3)).tolist()
    yield json.dumps({"rows": rows, "columns": columns, "matrix_type": "sparse", "data": data}).encode()


LARGE: dict[str, Callable[[np.random.Generator], Iterator[bytes]]] = {
    "a log, a million categories": long_log,
    "date,sku": dated,
    "path,count": paths,
    "3,000 by 50,000, gzipped": lambda rng: wide(3000, 50_000, rng),
    "20,000 by 2,000, gzipped": lambda rng: wide(20_000, 2000, rng),
    "BIOM, 6,000 samples": biom,
}
MEASURE = """
import re, sys, time
from pathlib import Path
from unseen.readers.read import Inputs, Limits, ReadOptions, read
table, _ = read(Inputs(Path(sys.argv[1])), ReadOptions(), Limits())
peak = int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024
print(f"{time.process_time():10.1f}{peak / 1e6:10.0f}{table.counts.shape[1]:12,}")
"""


def large() -> None:
    print(f"{'file':30}{'MB':>5}{'read, s':>10}{'peak, MB':>10}{'categories':>12}")
    for name, make in LARGE.items():
        with tempfile.NamedTemporaryFile() as file:
            file.writelines(make(np.random.default_rng(0)))
            file.flush()
            print(f"{name:30}{Path(file.name).stat().st_size / 1e6:5.0f}", end="", flush=True)
            subprocess.run([sys.executable, "-c", MEASURE, file.name], check=True)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--large", action="store_true")
    arguments = parser.parse_args()
    if arguments.large:
        return large()
    repeats = arguments.repeats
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
    return None


if __name__ == "__main__":
    main()
