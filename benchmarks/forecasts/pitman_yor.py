"""The Pitman-Yor fit and its predictions, against an independent implementation.

python -m benchmarks.forecasts.pitman_yor DATA_FOLDER, where the folder holds reference.json.
"""

import argparse
import json
from pathlib import Path

from numpy.testing import assert_allclose

from unseen.stats.gibbs.pitman_yor import fit
from unseen.stats.table import FrequencyTable


def main(folder: Path) -> None:
    reference = json.loads((folder / "reference.json").read_text())
    for name, check in reference["independent_checks"].items():
        table = FrequencyTable.from_pairs(check.get("freq_of_freq") or reference["datasets"][name]["freq_of_freq"])
        prior, truth = fit(table), check["pitman_yor_mle"]
        assert_allclose([prior.sigma, prior.theta], [truth["sigma"], truth["theta"]], 5e-6, err_msg=name)
        assert_allclose(prior.log_likelihood, truth["loglik"], 1e-11, err_msg=name)
        for times in (2, 10, 100) if prior.sigma else ():
            assert_allclose(table.k + prior.expected_new((times - 1) * table.n), truth[f"t{times}"], 1e-6, err_msg=name)
        print(f"{name}: agrees")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
