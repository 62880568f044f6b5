"""Real server processes on free loopback ports, for tests and benchmarks."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

ANALYSES = "/api/v1/analyses"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(condition, seconds=120):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Server:
    """`with Server(folder, workers=2, token="x") as server:` gives `server.url`, and `server.client` to call it.

    The keywords are settings. The store and the log are kept in the folder. `launcher` is put before the command.
    """

    def __init__(self, folder, launcher=(), **settings):
        self.folder = Path(folder)
        self.data_dir = self.folder / "data"
        self.settings = {"port": free_port(), "workers": 1, "data_dir": self.data_dir} | settings
        self.url = f"http://127.0.0.1:{self.settings['port']}"
        headers = {"Authorization": f"Bearer {settings['token']}"} if "token" in settings else {}
        self.client = httpx.Client(base_url=self.url, headers=headers, timeout=180, trust_env=False)
        self.launcher = launcher

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.client.close()
        self.stop()

    def launch(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        environment = {name: value for name, value in os.environ.items() if not name.startswith("UNSEEN_")}
        environment |= {f"UNSEEN_{name.upper()}": str(value) for name, value in self.settings.items()}
        with (self.folder / "server.log").open("ab") as log:
            command = [*self.launcher, sys.executable, "-m", "unseen", "serve"]
            self.process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)

    def start(self):
        """Launch it, and wait until its workers are ready."""
        self.launch()
        until(lambda: self.ready_workers() >= self.settings["workers"])

    def ready_workers(self):
        assert self.process.poll() is None, self.log
        with suppress(httpx.TransportError):
            return self.client.get("/healthz").json().get("workers", 0)
        return 0

    def stop(self):
        """With SIGTERM. Returns the exit code."""
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def workers(self):
        return psutil.Process(self.process.pid).children()

    @property
    def log(self):
        return (self.folder / "server.log").read_text()


class Cluster:
    """A Dask scheduler and its workers, on loopback only. `tls` holds the flags that name their certificates."""

    def __init__(self, folder, workers=2, tls=()):
        self.folder = Path(folder)
        self.port = free_port()
        self.address = f"{'tls' if tls else 'tcp'}://127.0.0.1:{self.port}"
        self._size = workers
        self._flags = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", *tls]
        self._started = []

    def __enter__(self):
        self._launch("scheduler", "--port", str(self.port), "--protocol", self.address[:3])
        self.nannies = [self._launch("worker", self.address, "--nthreads", "1") for _ in range(self._size)]
        return self

    def __exit__(self, *_):
        for process in filter(is_running, self._started):
            for member in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()

    def restart(self):
        """Kill all of it, and start again at the same address."""
        self.__exit__()
        self.__enter__()

    def workers(self):
        """The processes that run tasks. Each one's nanny replaces it when it dies."""
        children = [child for nanny in self.nannies for child in nanny.children()]
        return [child for child in children if "--multiprocessing-fork" in child.cmdline()]

    def _launch(self, *arguments):
        self.folder.mkdir(parents=True, exist_ok=True)
        environment = os.environ | {
            "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1",
            "DASK_TEMPORARY_DIRECTORY": str(self.folder),
        }
        with (self.folder / "dask.log").open("ab") as log:
            command = [sys.executable, "-m", "dask", *arguments, *self._flags]
            self._started.append(psutil.Popen(command, env=environment, stdout=log, stderr=log))
        return self._started[-1]
