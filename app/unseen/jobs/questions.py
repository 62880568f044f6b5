"""Answers from a stored result, for workers to compute."""

from unseen.analysis.forecast.planner import plan
from unseen.analysis.forecast.result import Plan
from unseen.analysis.options import Questions
from unseen.analysis.results import Result
from unseen.errors import InputError


def plan_from(stored: bytes, sample_name: str | None, questions: Questions) -> Plan:
    """For the named sample; by default for the pool, or the only sample."""
    result = Result.model_validate_json(stored)
    sample = result.pooled or result.samples[0]
    if sample_name is not None:
        named = [sample for sample in result.all_samples if sample.name == sample_name]
        if not named:
            raise InputError(
                f"No sample is called {sample_name!r}. Give a name from the result, such as {sample.name!r}."
            )
        sample = named[0]
    if sample.forecast is None:
        raise InputError("This sample has no forecast to plan from. Its notes say why, unless `parts` left it out.")
    return plan(sample.forecast, questions)
