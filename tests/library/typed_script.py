"""A user's script, for mypy to check against the wheel. It is not run."""

from pathlib import Path
from typing import assert_type

import unseen

dataset: unseen.Dataset = unseen.read(Path("counts.csv"), metadata="sites.csv", orientation="samples_in_rows")
assert_type(dataset.table.samples, list[str])
try:
    result = unseen.analyze(dataset, additional=[1000, "5k"], group_by="soil", level=0.9, parts=["forecast"])
except unseen.InputError as error:
    raise SystemExit(error.detail) from None
assert_type(result, unseen.Analysis)
assert_type(result.answers, list[str])
if answer := result.plan(target_coverage=0.95).target_coverage:
    assert_type(answer.message, str)
if forecast := result.samples[0].forecast:
    assert_type(forecast.predictions[0].new_categories.estimate, float)
result.table("samples", library="polars")
result.figure("forecast")
result.to_excel(Path("tables.xlsx"))
assert_type(unseen.predict_tree(959, 473, seed=1).k, int)

unseen.analyze([3, 1], addtional=[5])  # type: ignore[call-arg]
unseen.analyze([3, 1], dissimilarity="euclid")  # type: ignore[arg-type]
unseen.analyse([3, 1])  # type: ignore[attr-defined]
result.table("samples", library="arrow")  # type: ignore[arg-type]
