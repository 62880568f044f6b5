"""The steps of an analysis as workers run them.

Tasks, drafts and outcomes pass through the server as pickled bytes, which it forwards without spending time on them.
"""

import pickle

from unseen.analysis.options import Options
from unseen.analysis.pipeline import assemble, prepare
from unseen.analysis.tasks import Failure
from unseen.limits import Limits
from unseen.readers.inputs import Inputs, Source
from unseen.report.notes import worded


def read(source: Source, options: Options, limits: Limits) -> tuple[bytes, list[bytes]]:
    """The draft and the tasks."""
    work = prepare(Inputs(source), options, limits)
    return pickle.dumps(work.draft), [pickle.dumps(task) for task in work.tasks]


def compute(task: bytes) -> bytes:
    return pickle.dumps(pickle.loads(task)())


def failure(reason: str) -> bytes:
    """What stands in for the outcome of a task that gave none."""
    return pickle.dumps(Failure(reason))


def finish(draft: bytes, outcomes: list[bytes]) -> bytes:
    """The result as JSON."""
    result = assemble(pickle.loads(draft), [pickle.loads(outcome) for outcome in outcomes])
    return worded(result).model_dump_json().encode()
