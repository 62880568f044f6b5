"""A run of 96 libraries through the command: its time beside that of one, its forecasts, and its MultiQC report.

python -m benchmarks.forecasts.libraries DATA_FOLDER [--multiqc PATH]. Without PATH, MultiQC is installed in a scratch
folder. Each library is a random part of a real histogram, and the forecast is to the whole, so the truth is known.
"""

import argparse
import csv
import json
import resource
import subprocess
import sys
import venv
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.data_folder import data_set
from unseen.stats.forecast.thinning import thin
from unseen.stats.table import FrequencyTable

LIBRARIES, REPEATS = 96, 3
SOURCE = "exome_reads_full"


def write_libraries(whole: FrequencyTable, folder: Path) -> list[Path]:
    rng, paths = np.random.default_rng(0), [folder / f"lib{number:02}.hist" for number in range(LIBRARIES)]
    for path, share in zip(paths, np.geomspace(0.02, 0.5, LIBRARIES), strict=True):
        np.savetxt(path, thin(whole, share, rng).pairs(), fmt="%d", delimiter="\t")
    return paths


def analyze(*arguments: object) -> tuple[str, float]:
    """What the command printed, and its processor time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    printed = subprocess.check_output([sys.executable, "-m", "unseen", "analyze", *map(str, arguments)], text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return printed, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def install_multiqc(folder: Path) -> Path:
    venv.create(folder, with_pip=True)
    subprocess.run([folder / "bin" / "pip", "install", "--quiet", "multiqc"], check=True)
    return folder / "bin" / "multiqc"


def check_multiqc(program: Path, content: Path) -> None:
    out = content.parent / "report"
    subprocess.run([program, "--strict", "--no-version-check", "--no-ai", "--quiet", "-o", out, content], check=True)
    ours = json.loads(content.read_text())["data"]
    saved = json.loads((out / "multiqc_data" / "multiqc_data.json").read_text())["report_saved_raw_data"]
    (theirs,) = (table for name, table in saved.items() if "unseen" in name)
    assert {name: row["new_molecules"] for name, row in theirs.items()} == {
        name: row["new_molecules"] for name, row in ours.items()
    }
    assert "Library complexity (Unseen)" in (out / "multiqc_report.html").read_text()
    version = subprocess.check_output([program, "--version"], text=True).strip()
    print(f"{version} built a report of {len(theirs)} libraries")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--multiqc", type=Path)
    arguments = parser.parse_args()
    whole = data_set(arguments.data, SOURCE)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        paths = write_libraries(whole, folder)
        rounds = [[analyze(*some, "--further", "50m")[1] for some in ([paths[48]], paths)] for _ in range(REPEATS)]
        one, run = map(median, zip(*rounds, strict=True))
        print(f"one library {one:.2f} s, {LIBRARIES} libraries {run:.2f} s: {run / one:.2f} times")

        printed, _ = analyze(*paths, "--depth", whole.n, "--csv", "-", "--multiqc", folder / "unseen_mqc.json")
        rows, truth = list(csv.DictReader(printed.splitlines())), 1 - whole.k / whole.n
        errors = [100 * abs(float(row["duplication_then"]) - truth) for row in rows]
        held = sum(
            float(row["duplication_then_lower"]) <= truth <= float(row["duplication_then_upper"]) for row in rows
        )
        print(f"true duplication {truth:.1%}: off by {median(errors):.2f} points (median), {max(errors):.2f} at most")
        print(f"the interval held it for {held} libraries")
        check_multiqc(arguments.multiqc or install_multiqc(folder / "multiqc"), folder / "unseen_mqc.json")


if __name__ == "__main__":
    main()
