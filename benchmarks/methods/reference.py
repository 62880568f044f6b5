"""The largest deviation of our diversity values from those of iNEXT, SpadeR, vegan and scikit-bio, by quantity.

python -m benchmarks.methods.reference DATA_FOLDER, where the folder holds reference.json.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from harness.samples import diversity_of
from unseen.analysis.context import Context
from unseen.analysis.diversity import Diversity
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.stats.diversity.standardise import at_coverages, at_sizes
from unseen.stats.diversity.survey import Survey
from unseen.stats.table import FrequencyTable

EXACT = 1e-6
# The peer found the value with a root finder or an optimiser.
SEARCHED = 1e-4
# The peer prints three decimals.
ROUNDING = 5e-4

FIELDS = {"estimate": "estimate", "se": "standard_error", "lower": "lower", "upper": "upper"}
SPADER_NAMES = {"chao1_bc": "chao1_bias_corrected_spader"} | {
    name: name for name in ("chao1", "ichao1", "ace", "ace1", "jackknife1", "jackknife2")
}
SPADER_INCIDENCE_NAMES = {
    "Chao2 (Chao, 1987)": "chao2",
    "Chao2-bc": "chao2_bias_corrected_spader",
    "iChao2 (Chiu et al. 2014)": "ichao2",
    "ICE (Lee & Chao, 1994)": "ice",
    "ICE-1 (Lee & Chao, 1994)": "ice1",
    "1st order jackknife": "jackknife1",
    "2nd order jackknife": "jackknife2",
}


class Check(NamedTuple):
    quantity: str
    ours: float
    theirs: float
    tolerance: float = EXACT
    rounding: float = 1e-12

    @property
    def deviation(self) -> float:
        """Relative, beyond the peer's rounding."""
        return max(abs(self.ours - self.theirs) - self.rounding, 0) / max(abs(self.theirs), 1e-9)


def checks(reference: dict[str, Any]) -> Iterator[tuple[str, Check]]:
    for name, case in (reference["datasets"] | reference["incidence_ant"]).items():
        sample = Sample(name, FrequencyTable.from_pairs(case["freq_of_freq"]), units=case.get("T"))
        ours, peers = diversity_of(sample, Context(Options())), case["peers"]
        for check in (*_inext(sample, ours, peers["iNEXT"]), *_spader(ours, peers["SpadeR"]), *_others(ours, peers)):
            yield name, check._replace(quantity=("incidence: " if sample.units else "") + check.quantity)


def _totals(ours: Diversity, name: str, theirs: dict[str, float], peer: str, rounding: float) -> Iterator[Check]:
    for field, our_field in FIELDS.items():
        # SpadeR's derivatives of iChao in f1 and f2 have the wrong signs; docs/diversity.md shows the effect.
        if field in theirs and (field == "estimate" or not name.startswith("ichao")):
            quantity = f"{name}{'' if field == 'estimate' else ' s.e. and limits'} ({peer})"
            yield Check(quantity, getattr(ours.richness[name], our_field), theirs[field], rounding=rounding)


def _inext(sample: Sample, ours: Diversity, theirs: dict[str, Any]) -> Iterator[Check]:
    chao = "chao2" if sample.units else "chao1"
    yield from _totals(ours, chao, theirs[chao], "iNEXT", ROUNDING)
    yield Check("coverage", ours.coverage.estimate, theirs["coverage"]["estimate"])
    for kind in ("observed", "asymptotic"):
        for order, value in getattr(ours, kind).hill:
            if (expected := theirs[f"hill_{kind}"][order]) != "Inf" or value is not None:
                yield Check(f"{kind} Hill {order}", value.estimate, float(expected))

    survey = Survey(sample.table, sample.units)
    for row in theirs["size_based"]["rows"]:
        profile, order = at_sizes(survey, row.get("m", row.get("t"))), f"q{row['q']}"
        yield Check(f"Hill {order} by size", getattr(profile, order).estimate[0], row["qD"])
        yield Check("coverage by size", profile.coverage.estimate[0], row["coverage"])
    for row in theirs.get("coverage_based", {"rows": []})["rows"]:
        profile, order = at_coverages(survey, row["target"]), f"q{row['q']}"
        yield Check(f"Hill {order} by coverage", getattr(profile, order).estimate[0], row["qD"], SEARCHED)
        yield Check("size by coverage", profile.sizes[0], row["m"], SEARCHED)


def _spader(ours: Diversity, theirs: dict[str, Any]) -> Iterator[Check]:
    if ours.incidence:
        for label, name in SPADER_INCIDENCE_NAMES.items():
            yield from _totals(ours, name, theirs["ChaoSpecies"][label], "SpadeR", ROUNDING)
    else:
        for label, name in SPADER_NAMES.items():
            yield from _totals(ours, name, theirs[label], "SpadeR", 0)


def _others(ours: Diversity, peers: dict[str, Any]) -> Iterator[Check]:
    if ours.incidence:
        return
    skbio, vegan = peers["scikit-bio"], peers["vegan"]
    for name, expected in (
        ("chao1_classic", skbio["chao1"]["estimate"]),
        ("chao1_bias_corrected", vegan["estimateR"]["S.chao1"]),
    ):
        yield Check(f"{name} (scikit-bio, vegan)", ours.richness[name].estimate, expected)
    yield Check("Good's coverage", ours.goods_coverage, skbio["goods_coverage"]["estimate"])
    if ours.fisher_alpha is not None:
        yield Check("Fisher's alpha (vegan)", ours.fisher_alpha, vegan["fisher_alpha"]["estimate"], SEARCHED)
        yield Check("Fisher's alpha (scikit-bio)", ours.fisher_alpha, skbio["fisher_alpha"]["estimate"])


def report(named_checks: Iterator[tuple[str, Check]]) -> int:
    """Print the worst check of each quantity. The result is 1 if any is over its tolerance."""
    by_quantity: dict[str, list[tuple[str, Check]]] = {}
    for name, check in named_checks:
        by_quantity.setdefault(check.quantity, []).append((name, check))

    failed = False
    print(f"{'quantity':68} values  largest deviation")
    for quantity, rows in by_quantity.items():
        name, worst = max(rows, key=lambda row: row[1].deviation)
        failed |= (over := worst.deviation > worst.tolerance)
        verdict = f"  OVER {worst.tolerance:g}: {worst.ours} against {worst.theirs}" if over else ""
        print(f"{quantity:68} {len(rows):6}  {worst.deviation:.1e} {name if worst.deviation else ''}{verdict}")
    return int(failed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    raise SystemExit(report(checks(json.loads((parser.parse_args().folder / "reference.json").read_text()))))


if __name__ == "__main__":
    main()
