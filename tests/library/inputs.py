"""Made-up inputs."""

import numpy as np

# Names that a spreadsheet, a page or a frame could take for something else.
AWKWARD_NAMES = ["=1+1", "007", "<img src=x>", "2024-01-02", "sample"]


def plots(count=24):
    """Counts by sample, and metadata."""
    rng = np.random.default_rng(1)
    names = [*AWKWARD_NAMES, *(f"plot {number}" for number in range(count))][:count]
    counts, metadata = {}, {}
    for number, name in enumerate(names):
        soil = ("clay", "sand")[number % 2]
        drawn = rng.poisson(rng.lognormal(0, 1.2, 150) * 60 / np.arange(5, 155) * (1 if soil == "clay" else 0.5))
        # A stray of its own, or the table would look filtered.
        drawn = np.r_[drawn, np.arange(len(names)) == number]
        counts[name] = {f"order {at % 4}/family {at % 12}/s{at}": int(each) for at, each in enumerate(drawn)}
        metadata[name] = {"soil": soil, "height": f"{number - 2.5}", "tag": f"{number:03}", "n": "=A1"}
    return counts, metadata


def write_histograms(folder, count):
    """As preseq reads them. Each library has more molecules than the last."""
    rng = np.random.default_rng(2)
    for number in range(count):
        shares = rng.gamma(2, size=5000 + 2000 * number)
        reads = rng.multinomial(10_000 + 100 * number, shares / shares.sum())
        rows = zip(*np.unique(reads[reads > 0], return_counts=True), strict=True)
        (folder / f"lib{number:02}.hist").write_text("".join(f"{times}\t{molecules}\n" for times, molecules in rows))
    return sorted(folder.glob("*.hist"))
