"""Real server processes on free loopback ports, for tests and benchmarks."""

import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

ANALYSES = "/api/v1/analyses"
HOSTING = Path(__file__).parents[1] / "docs/hosting.md"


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

    def start(self, with_workers=True):
        """Launch it, and wait until its workers are ready, or only until it answers."""
        self.launch()
        until(lambda: self.ready_workers() >= (self.settings["workers"] if with_workers else 0))

    def ready_workers(self):
        """Below zero while it does not answer."""
        assert self.process.poll() is None, self.log
        with suppress(httpx.TransportError):
            return self.client.get("/healthz").json().get("workers", 0)
        return -1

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
    """A Dask scheduler and its workers, by the manual's commands but on loopback.

    `tls` holds the flags that name their certificates.
    """

    def __init__(self, folder, workers=2, tls=()):
        self.folder = Path(folder)
        self.port = free_port()
        self.address = f"{'tls' if tls else 'tcp'}://127.0.0.1:{self.port}"
        flags = shlex.join(["--host", "127.0.0.1", *map(str, tls)])
        scheduler, worker = re.findall(r"^.*dask (?:scheduler|worker) .*10\.0\.0\.1.*$", HOSTING.read_text(), re.M)
        self._scheduler_command = scheduler.replace(
            "--host 10.0.0.1", f"{flags} --port {self.port} --protocol {self.address[:3]}"
        )
        self._worker_command = worker.replace(
            "tcp://10.0.0.1:8786 --nworkers 8", f"{self.address} {flags} --nworkers {workers}"
        )

    def __enter__(self):
        self._scheduler = self._launch(self._scheduler_command)
        self._workers = self._launch(self._worker_command)
        return self

    def __exit__(self, *_):
        for process in (self._workers, self._scheduler):
            _kill_group(process)

    def restart_scheduler(self):
        """Kill it, and start another at the same address. The workers are left to themselves."""
        _kill_group(self._scheduler)
        self._scheduler = self._launch(self._scheduler_command)

    def workers(self):
        """The processes that run tasks. Each one's nanny replaces it when it dies."""
        children = self._workers.children(recursive=True)
        return [child for child in children if "--multiprocessing-fork" in child.cmdline()]

    def _launch(self, command):
        self.folder.mkdir(parents=True, exist_ok=True)
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder), "PATH": path}
        with (self.folder / "dask.log").open("ab") as log:
            return psutil.Popen(["sh", "-c", command], env=environment, stdout=log, stderr=log, start_new_session=True)


def _kill_group(process):
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
