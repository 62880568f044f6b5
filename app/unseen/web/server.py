"""The application on a port, from start to a clean stop."""

import logging
import os
import signal
import socket
import sys
from contextlib import suppress

import uvicorn

from unseen import __version__
from unseen.jobs.logs import configure_logging
from unseen.jobs.schema import StoreError
from unseen.settings import Settings
from unseen.web.app import create_app

STOP_SECONDS = 5
OPEN_FILES = 10_000

log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.config.app.state.service.stop_waiting()  # type: ignore[union-attr]
        await super().shutdown(sockets)


def serve(settings: Settings) -> None:
    if settings.token is None and os.environ.get("UNSEEN_TOKEN") == "":
        raise SystemExit(
            "unseen: UNSEEN_TOKEN is set, but empty. A shell or Compose's .env takes a token's $ for a variable: "
            "put the token in single quotes. To run with no token, unset it."
        )
    configure_logging()
    _allow_open_files()
    with _listen(settings) as listener:
        try:
            app = create_app(settings)
        except StoreError as error:
            raise SystemExit(f"unseen: {error}") from None
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            forwarded_allow_ips=settings.trusted_proxies,
            timeout_graceful_shutdown=STOP_SECONDS,
        )
        server = _Server(config)
        # Uvicorn raises the signal again after a clean stop, which would otherwise end the process as a failure.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        host = f"[{settings.host}]" if listener.family == socket.AF_INET6 else settings.host
        log.info("Unseen %s is at http://%s:%d%s/", __version__, host, listener.getsockname()[1], settings.root_path)
        server.run([listener])
    log.info("Stopped")


def _allow_open_files() -> None:
    """One upload may hold a thousand files, and the usual allowance is 1,024 unless a process asks for more."""
    if sys.platform != "win32":
        import resource

        now, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES if most == resource.RLIM_INFINITY else min(OPEN_FILES, most)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(now, wanted), most))


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise SystemExit(f"unseen: Cannot listen: {error.strerror}. Choose another --port or --host.") from None
    # Connections inherit this. Without it the body of each reply waits some 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
