"""Damages small files of every kind at random, and reads them with random options.

python -m benchmarks.fuzz_readers [--cases 20000] [--seed 0] [--folder DATA_FOLDER]

Every case must give a sound data set or an InputError, and every other reading on offer must be valid options.
"""

import argparse
import random
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

from tests.readers.fuzzing import damage, outcome, random_options, seed_files

MAX_SEED_BYTES = 100_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folder", type=Path, help="also damage the files in its formats/")
    arguments = parser.parse_args()
    warnings.simplefilter("error", RuntimeWarning)
    files = seed_files()
    if arguments.folder:
        paths = sorted((arguments.folder / "formats").iterdir())
        files += [path.read_bytes() for path in paths if path.stat().st_size < MAX_SEED_BYTES]
    rng, outcomes, faults, slowest = random.Random(arguments.seed), Counter[str](), set(), 0.0
    for _ in range(arguments.cases):
        content, options = damage(rng.choice(files), rng), random_options(rng)
        start = time.process_time()
        try:
            outcomes[outcome(content, options)] += 1
        except Exception as error:
            outcomes["fault"] += 1
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "readers" in frame.filename]
            if (place := f"{Path(frames[-1].filename).name}:{frames[-1].lineno}") not in faults:
                faults.add(place)
                print(f"{place}: {error!r:.200}\n    {content!r:.300} {options}")
        slowest = max(slowest, time.process_time() - start)
    print(f"{arguments.cases:,} cases: {dict(outcomes)}; the slowest took {slowest:.2f} s")
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
