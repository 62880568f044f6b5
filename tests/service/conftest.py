import pickle
from contextlib import ExitStack

import pytest
from starlette.testclient import TestClient

from harness.servers import Server
from unseen.jobs.local import LocalWorkers
from unseen.settings import Settings
from unseen.web.app import create_app


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A server with the default limits."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def idle(tmp_path, monkeypatch):
    """Makes a client of an application that has no workers, so that what it accepts stays queued."""

    async def no_workers(_):
        pass

    monkeypatch.setattr("unseen.jobs.pool.Pool.keep", no_workers)
    with ExitStack() as stack:

        def make(**settings):
            app = create_app(Settings(data_dir=tmp_path / "data", **settings))
            return stack.enter_context(TestClient(app, base_url="http://localhost:8000", client=("127.0.0.1", 1)))

        yield make


@pytest.fixture
def in_process(idle, monkeypatch):
    """The same, but its tasks run in this process, which spares the start of a worker."""

    async def run(_, task, files):
        return pickle.dumps(task(*files))

    monkeypatch.setattr(LocalWorkers, "capacity", 1)
    monkeypatch.setattr(LocalWorkers, "run", run)
    return idle
