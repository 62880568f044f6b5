"""How often the 95% limits of the diversity part hold the truth, in samples from known populations.

python -m benchmarks.methods.band_coverage [--samples 400]
"""

import argparse

import numpy as np

from harness.populations import POPULATIONS, hit_rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=400)
    samples = parser.parse_args().samples
    rates = [hit_rates(population, samples) for population in POPULATIONS.values()]
    for number, name in enumerate(POPULATIONS, 1):
        print(f"{number}: {name}")
    print(f"{'percent held':40}" + "".join(f"{number:5}" for number in range(1, len(rates) + 1)) + "  mean")
    for name in rates[0]:
        row = [100 * rate[name] for rate in rates]
        print(f"{name:40}" + "".join(f"{rate:5.0f}" for rate in row) + f"{np.mean(row):6.1f}")


if __name__ == "__main__":
    main()
