"""The command and the function, timed beside an older release: on a study of 1,000 samples, and on single samples.

python -m benchmarks.speed.batch DATA_FOLDER OLDER_CHECKOUT [--runs 3] [--only study|samples]

The folder holds data/counts/ and data/studies/synthetic.py. Times are the processor seconds of a whole process, imports
included: the median of runs that take turns. Both releases run from bytecode, as they do once installed. The exit
status is 1 if a target is missed.
"""

import argparse
import os
import resource
import runpy
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
# Turnover is new, so it is left out.
SHARED_PARTS = ("shape", "pitman_yor", "forecast", "diversity")
SAMPLES = ("naegleria_aerobic", "mta_lost_found_2014", "brown_corpus_words")
FUNCTION = "import pathlib, sys, unseen; unseen.analyze(pathlib.Path(sys.argv[1]))"
# Of the older release's time.
STUDY_SHARE, SAMPLE_SHARE = 1 / 5, 1

# A name, Python's arguments, and the share of the older release's time that it may take.
Case = tuple[str, list[str], float]


def study(folder: Path, scratch: Path) -> Iterator[Case]:
    path, cells = scratch / "study.csv", runpy.run_path(str(folder / "data/studies/synthetic.py"))["table"]()
    with path.open("w") as file:
        file.write("sample,feature,count\n")
        file.writelines(f"s{sample},f{feature},{count}\n" for sample, feature, count in cells.T.tolist())
    yield "1,000 samples, command", ["-m", "unseen", "analyze", str(path), "--parts", *SHARED_PARTS], STUDY_SHARE


def samples(folder: Path, scratch: Path) -> Iterator[Case]:
    for name in SAMPLES:
        path = str(folder / "data/counts" / f"{name}.tsv")
        yield f"{name}, command", ["-m", "unseen", "analyze", path], SAMPLE_SHARE
        yield f"{name}, function", ["-c", FUNCTION, path], SAMPLE_SHARE
    yield "unseen --help", ["-m", "unseen", "--help"], SAMPLE_SHARE


def seconds(checkout: Path, arguments: list[str], scratch: Path) -> float:
    settings = {"PYTHONPATH": checkout / "app", "PYTHONPYCACHEPREFIX": scratch, "PYTHONDONTWRITEBYTECODE": ""}
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1", **{name: str(value) for name, value in settings.items()}}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], env=environment, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    kinds = {"study": study, "samples": samples}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("older", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=kinds)
    given = parser.parse_args()
    if not (given.older / "app/unseen").is_dir():
        parser.error(f"{given.older} is not a checkout of Unseen.")
    checkouts, missed = (given.older.resolve(), CHECKOUT), False
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        for checkout in checkouts:
            # The first run writes the bytecode.
            seconds(checkout, next(samples(given.folder, scratch))[1], scratch)
        for kind in [given.only] if given.only else kinds:
            for name, arguments, share in kinds[kind](given.folder, scratch):
                runs = [[seconds(checkout, arguments, scratch) for checkout in checkouts] for _ in range(given.runs)]
                older, ours = map(statistics.median, zip(*runs, strict=True))
                met = ours <= share * older
                found = f"{ours:6.2f} s against {older:5.2f} s: {ours / older:.3f} of it (target {share:g})"
                print(f"{name:32}{found}{'' if met else '  MISSED'}", flush=True)
                missed |= not met
    sys.exit(missed)


if __name__ == "__main__":
    main()
