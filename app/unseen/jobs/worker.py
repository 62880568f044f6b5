"""A worker's side of a task. `main` is one local worker, fed through its standard input."""

import faulthandler
import logging
import os
import pickle
import queue
import struct
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from unseen.errors import InputError
from unseen.jobs.logs import configure_logging
from unseen.settings import Settings

Task = Callable[..., Any]
REPLY_LENGTH = struct.Struct("!Q")

log = logging.getLogger("unseen.worker")


class TaskFailed(Exception):
    """A task gave no answer. The message tells the user why."""


class TaskFault(TaskFailed):
    """The failure is ours, not the input's."""


class WorkerLost(Exception):
    """The worker ended while it held the task."""


def over_limit(settings: Settings, name: str) -> TaskFailed:
    return TaskFailed(f"it ran past this server's limit ({settings.cite(name)})")


def loss_after(began: float, settings: Settings) -> Exception:
    """Why a worker is gone that was given a task at this time."""
    overran = time.monotonic() - began >= settings.max_task_seconds
    return over_limit(settings, "max_task_seconds") if overran else WorkerLost()


def attempt(task: Task, seconds: float) -> bytes:
    """The task's value, or the error that stands for it, pickled. An overrun ends the process, even inside C code."""
    faulthandler.dump_traceback_later(seconds, exit=True, file=sys.__stderr__ or 2)
    try:
        return pickle.dumps(task())
    except InputError as error:
        return pickle.dumps(error)
    except MemoryError:
        return pickle.dumps(TaskFailed("it needed more memory than this server has"))
    except BaseException:  # A panic in a Rust library is not an Exception.
        log.exception("A task failed")
        return pickle.dumps(TaskFault("it met a fault in Unseen, which has been logged"))
    finally:
        faulthandler.cancel_dump_traceback_later()


def _receive(inbox: "queue.SimpleQueue[tuple[Task, float]]") -> None:
    """The pipe closes when the server ends, however it ends, so no worker is ever left behind."""
    try:
        with open(0, "rb") as tasks:
            while True:
                inbox.put(pickle.load(tasks))
    except EOFError:
        pass
    except Exception:
        log.exception("A task could not be received")
    finally:
        os._exit(0)


def main() -> None:
    configure_logging()
    replies = os.fdopen(os.dup(1), "wb")
    # A library that prints must not write into a reply.
    os.dup2(2, 1)
    inbox: queue.SimpleQueue[tuple[Task, float]] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(inbox,), daemon=True).start()
    while True:
        reply = attempt(*inbox.get())
        replies.writelines([REPLY_LENGTH.pack(len(reply)), reply])
        replies.flush()
        del reply
