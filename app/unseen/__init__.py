"""What a list of counts has not shown yet, and what more effort would find."""

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unseen.analysis.results import Result
    from unseen.analysis.shape.result import TreePrediction

__version__ = "0.1.0"
__all__ = ["__version__", "analyze", "predict_tree"]

# The imports below wait for the call, so that `import unseen` and `unseen --help` load no numerical library.


def analyze(counts: object, **options: Any) -> "Result":
    """Analyse a list, array or mapping of counts, a mapping of sample names to those, or the file at a path.

    The keywords are the API's options. Input that cannot be analysed raises `unseen.errors.InputError`, and a
    bad option pydantic's `ValidationError`. Both are kinds of `ValueError`.
    """
    from pathlib import Path

    from unseen.analysis.options import Options
    from unseen.analysis.pipeline import analyse_here
    from unseen.readers.inputs import Inputs, Source
    from unseen.report.notes import worded

    if isinstance(counts, str | os.PathLike):
        path = Path(counts)
        counts = Source(path.read_bytes(), path.name)
    return worded(analyse_here(Inputs(counts), Options(**options)))


def predict_tree(n: int, k: int, **options: Any) -> "TreePrediction":
    """What the random tree expects of n items in k categories, with no other data."""
    from unseen.analysis.options import Options, check_limits
    from unseen.analysis.shape import predict
    from unseen.limits import Limits

    check_limits(chosen := Options(**options), Limits())
    return predict.predict_tree(n, k, chosen)
