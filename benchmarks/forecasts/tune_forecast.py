"""Choose the forecast's prior constants, and cross-validate the choice over whole data sets.

python -m benchmarks.forecasts.tune_forecast DATA_FOLDER, where the folder holds forecast/ and data/counts/. It prints
the constants for stats/forecast/priors.py.

The loss is the quantile loss of the estimate and of both 95% limits, on the stored real cases, on fresh cuts of the
same data sets, and on synthetic populations. Every fold starts from the same round numbers.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import optimize

from benchmarks.forecasts.forecast_cases import (
    TUNING_POPULATIONS,
    Case,
    forecasts,
    fresh_cuts,
    log_ratio,
    print_header,
    print_row,
    stored_cases,
    synthetic_cases,
)
from unseen.stats.forecast.priors import Priors, Regime, Slope
from unseen.stats.table import Floats

START = Priors(
    straight=Regime(weight=1, bend=0, roughness=0.1),
    curved=Regime(weight=0.3, bend=-0.2, roughness=0.3),
    rough=Regime(weight=0.1, bend=-0.2, roughness=1),
    lumpy=Regime(weight=0.01, bend=-0.2, roughness=3),
    slope=Slope(mean=-0.5, deviation=1, relaxation=0.05, tilt=0.5),
    floored_weight=0.01,
    even_weight=0.003,
    widening=1.1,
)
REGIMES = ("straight", "curved", "rough", "lumpy")
# What a step of 1 does to each constant: it adds this much, or multiplies by e to this power.
ADDED = {f"{regime}.bend": 0.1 for regime in REGIMES} | {"slope.mean": 0.5, "slope.relaxation": 0.05, "slope.tilt": 0.7}
MULTIPLIED = (
    {f"{regime}.roughness": 0.7 for regime in REGIMES}
    | {f"{regime}.weight": 2.0 for regime in REGIMES[1:]}
    | {"slope.deviation": 0.7, "floored_weight": 2.0, "even_weight": 2.0, "widening": 0.5}
)
CONSTANTS = [*ADDED, *MULTIPLIED]
QUANTILES = np.array([[0.5], [0.025], [0.975]])
SYNTHETIC_WEIGHT = 0.15
# The pull towards the start, for each squared step.
RIDGE = 2e-4
FOLDS = 5
ROUNDS = 3


def priors_at(steps: Floats, digits: int = 12) -> Priors:
    priors = START
    for name, step in zip(CONSTANTS, steps, strict=True):
        group, _, constant = name.rpartition(".")
        owner = getattr(priors, group) if group else priors
        value = getattr(owner, constant)
        value = value + ADDED[name] * step if name in ADDED else value * np.exp(MULTIPLIED[name] * step)
        owner = replace(owner, **{constant: float(f"{value:.{digits}g}")})
        priors = replace(priors, **{group: owner}) if group else owner
    return priors


def residuals(cases: list[Case], steps: Floats) -> Floats:
    return log_ratio(np.array([case.truth for case in cases]), forecasts(cases, priors_at(steps)))


def tune(cases: list[Case], weights: Floats, jacobian: Floats) -> Floats:
    """The chord method: minimise the loss of linearised residuals, refit, and repeat with the same Jacobian."""
    weights = weights / weights.sum()

    def loss(steps: Floats, at_start: Floats) -> tuple[float, Floats]:
        residual = at_start + jacobian @ steps
        size = np.hypot(residual, 0.01)
        slope = (QUANTILES - 0.5 + residual / size / 2) * weights
        value = ((QUANTILES - 0.5) * residual + size / 2).sum(axis=0) @ weights
        return value + RIDGE * steps @ steps, np.tensordot(slope, jacobian, 2) + 2 * RIDGE * steps

    steps = np.zeros(len(CONSTANTS))
    for _ in range(ROUNDS):
        steps = optimize.minimize(loss, steps, args=(residuals(cases, steps) - jacobian @ steps,), jac=True, tol=1e-7).x
    return steps


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    real = stored_cases(folder, "real")
    sources = {case.source for case in real}
    cases = [*real, *fresh_cuts(folder, sources, 3, rng), *synthetic_cases(1, rng, TUNING_POPULATIONS)]
    weights = np.array([1 if case.source in sources else SYNTHETIC_WEIGHT for case in cases])
    at_start, nudge = residuals(cases, np.zeros(len(CONSTANTS))), 0.2
    jacobian = np.dstack([residuals(cases, step) - at_start for step in nudge * np.eye(len(CONSTANTS))]) / nudge

    tested, answers = [], []
    for left_out in np.array_split(rng.permutation(sorted(sources)), FOLDS):
        kept = np.flatnonzero([case.source not in left_out for case in cases])
        steps = tune([cases[i] for i in kept], weights[kept], jacobian[:, kept])
        fold = [case for case in real if case.source in left_out]
        tested += fold
        answers.append(forecasts(fold, priors_at(steps)))
    chosen = priors_at(tune(cases, weights, jacobian), digits=2)

    print_header("real cases")
    print_row("starting constants", real, forecasts(real, START))
    print_row("cross-validated", tested, np.hstack(answers))
    print_row("tuned on all", real, forecasts(real, chosen))
    print(f"\n{chosen}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
