"""Every feature through every interface, at three sizes; then the whole product beside its peers.

python -m benchmarks.speed.everything [DATA_FOLDER] [--only WORD] [--sizes SIZE...] [--runs 3]

The comparison needs the folder, with baseline.py and data/counts/, and Rscript on PATH for iNEXT, sads and preseqR.
"""

import argparse
import sys
from functools import partial
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory

import unseen
from benchmarks.speed import inputs
from benchmarks.speed.interfaces import command, interfaces, process, seconds
from harness.servers import Server

FEATURES = {
    "default analysis": (inputs.counts, {}),
    **{
        f"with {extra}": (inputs.counts, {"extras": [extra]})
        for extra in ("variants", "robustness", "species_sampling")
    },
    "seen at least 5 times": (inputs.counts, {"at_least": ["5"]}),
    "hierarchy": (inputs.paths, {}),
    "log": (inputs.log, {}),
    "dated records": (inputs.dated, {}),
    "several samples": (inputs.table, {"min_count": ["1"]}),
    "with a budget": (inputs.table, {"budget": ["100000"], "min_count": ["1"]}),
    "groups": (inputs.study, {"group_by": ["treatment"], "min_count": ["1"]}),
    "two factors": (inputs.study, {"group_by": ["treatment", "site"], "min_count": ["1"]}),
    "incidence": (inputs.table, {"incidence": ["true"], "min_count": ["1"]}),
}
R_COUNTS = "rows <- read.delim(commandArgs(TRUE)[1]); x <- as.numeric(rep(rows[[1]], rows[[2]]))"
PEERS = {
    "iNEXT": ("diversity", "iNEXT(x, q = c(0, 1, 2))"),
    "sads": ("shape", "for (model in c('lnorm', 'ls', 'geom', 'nbinom')) fitsad(x, model)"),
    "preseqR": ("forecast", "ds.rSAC.bootstrap(as.matrix(rows))$lb(c(2, 5, 10, 100))"),
}


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def features(ways, scratch, only, sizes, runs):
    row("feature", "input", "function, s", "command, s", "API, s", "page, s", "page, kB")
    for feature, (make, options) in FEATURES.items():
        for size in sizes if only in feature else ():
            (path := scratch / "input.csv").write_bytes(make(size))
            times = [
                seconds(partial(way, path, options), runs) for way in (ways.function, ways.command, ways.api, ways.page)
            ]
            row(feature, size, *times, round(ways.page_kilobytes(path, options)))


def small_things(ways, scratch):
    (path := scratch / "input.csv").write_bytes(inputs.counts("usual"))
    get, id = ways.server.client.get, ways.api(path, {}).json()["id"]

    def start_server():
        with TemporaryDirectory() as folder:
            server = Server(folder, workers=2)
            try:
                return seconds(server.start, 1)
            finally:
                server.stop()

    for name, action in {
        "`unseen --help`": lambda: command("--help"),
        "`unseen serve`, until its workers are ready": start_server,
        "a result's link, in a new browser": lambda: ways.link(id),
        "planner, API": lambda: get(f"/api/v1/analyses/{id}/plan?target_coverage=0.999").raise_for_status(),
        "planner, page": lambda: get(f"/analyses/{id}?target_coverage=99.9").raise_for_status(),
        "tree from n and k, function": lambda: unseen.predict_tree(10**7, 10**5),
        "tree from n and k, command": lambda: command("tree", "1e7", "1e5"),
        "tree from n and k, API": lambda: get("/api/v1/tree?n=10000000&k=100000").raise_for_status(),
        "tree from n and k, page": lambda: get("/tree?n=1e7&k=1e5").raise_for_status(),
        "offline HTML file": lambda: get(f"/analyses/{id}/report.html").raise_for_status(),
        "the workbook": lambda: get(f"/analyses/{id}/tables.xlsx").raise_for_status(),
        "all CSV files": lambda: get(f"/analyses/{id}/tables.zip").raise_for_status(),
    }.items():
        row(name, seconds(action))


def in_r(package, path):
    """Seconds for the call alone, and for the whole process."""
    script = f"suppressMessages(library({package})); set.seed(0); {R_COUNTS}; cat(system.time({PEERS[package][1]})[3])"
    printed = []
    whole = seconds(lambda: printed.append(process("Rscript", "-e", script, path)), 1)
    return float(printed[0].split()[-1]), whole


def beside_peers(ways, scratch, folder):
    def compare(what, ours, peer, theirs):
        row(what, f"{ours:.3f}", peer, theirs, f"{theirs / ours:,.1f}")

    names = ("brown_corpus_words", "naegleria_aerobic", "bci_trees_10cm")
    brown, aerobic, bci = (folder / "data" / "counts" / f"{name}.tsv" for name in names)
    row("Unseen", "s", "beside", "s", "times faster")
    literal = seconds(lambda: process(sys.executable, folder / "baseline.py", brown), 1)
    compare(f"upload to figures drawn, {brown.stem}", seconds(partial(ways.page, brown, {})), "baseline.py", literal)
    if not which("Rscript"):
        print("No Rscript on PATH, so the peers in R are left out.")
        return
    for package, (part, _) in PEERS.items():
        call, whole = in_r(package, aerobic)
        compare(f"`{part}`, {aerobic.stem}", seconds(partial(ways.function, aerobic, {"parts": [part]})), package, call)
        if package == "iNEXT":
            compare(
                f"`unseen analyze`, {aerobic.stem}",
                seconds(partial(ways.command, aerobic, {})),
                "iNEXT's process",
                whole,
            )
    (wide := scratch / "wide.csv").write_bytes(inputs.table("", samples=500, categories=10_000))
    ours = seconds(partial(ways.page, wide, {}), 1)
    compare("upload to figures drawn, 10,000 by 500", ours, f"iNEXT, {bci.stem}", in_r("iNEXT", bci)[0])
    heaviest = max((ways.page_kilobytes(path, {}), path.stem) for path in brown.parent.iterdir())
    print("The heaviest page of the folder's data sets: {:.0f} kB, {}".format(*heaviest))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--only", default="", help="time only the features whose name holds this")
    parser.add_argument("--sizes", nargs="+", choices=inputs.SIZES, default=list(inputs.SIZES))
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch, interfaces() as ways:
        features(ways, Path(scratch), arguments.only, arguments.sizes, arguments.runs)
        if not arguments.only:
            small_things(ways, Path(scratch))
        if arguments.folder:
            beside_peers(ways, Path(scratch), arguments.folder)


if __name__ == "__main__":
    main()
