"""What stands around every request: the prefix, the checks on who may ask and how much, safe headers, and the log."""

import asyncio
import base64
import hmac
import ipaddress
import logging
import math
import time
from collections import Counter
from urllib.parse import urlsplit

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from unseen.jobs.problems import RETRY_SOON, ProblemError
from unseen.jobs.service import Service
from unseen.limits import MEGABYTE
from unseen.settings import Settings
from unseen.web.forms import too_large
from unseen.web.problems import error_response

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
MINUTE = 60
# Plotly sets inline styles, and draws its exports through data: and blob: images.
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    # With no-referrer, browsers would send `Origin: null` from our own forms.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Robots-Tag": "noindex",
    "Cache-Control": "no-store",
}
# Room in a request for the form's boundaries and options, so that a file of just the limit is accepted.
FORM_BYTES = 200_000
# Bodies this small are let in however many large ones are arriving.
SMALL_BODY_BYTES = MEGABYTE
# In the log, as nginx writes it.
CLIENT_LEFT = 499

log = logging.getLogger(__name__)


class Guard:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service
        self._settings = service.settings
        self._requests = Rate(self._settings, "max_requests_per_minute")
        self._submissions = Rate(self._settings, "max_submissions_per_minute")
        self._arriving_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status, received = time.monotonic(), 0, 0

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            size = len(message.get("body", b""))
            received += size
            self._arriving_bytes += size
            self._check_size(received, self._arriving_bytes)
            return message

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["method"] == "HEAD":
            # Monitors and link checkers send this. The HTTP server, which keeps its own scope, drops the body.
            scope = {**scope, "method": "GET"}
        is_health = self._set_prefix(scope) == "/healthz"
        try:
            if not is_health:
                await self._admit(Request(scope))
            if scope["method"] == "GET":
                answered = await self._while_wanted(scope, receive, send_with_headers)
                status = status if answered else CLIENT_LEFT
            else:
                await self._app(scope, receive_counted, send_with_headers)
        except Exception as error:
            if not isinstance(error, ProblemError):
                log.exception("A request met a fault")
            if not status:
                response = await error_response(Request(scope), error)
                await response(scope, receive, send_with_headers)
        finally:
            self._arriving_bytes -= received
        if not is_health:
            # The route's pattern, never the address asked for, which holds the id that opens a result.
            route = getattr(scope.get("route"), "path", "-")
            log.info("%s %s %d %.0f ms", scope["method"], route, status, 1000 * (time.monotonic() - began))
        return None

    async def _while_wanted(self, scope: Scope, receive: Receive, send: Send) -> bool:
        """Answer, unless the client leaves first. Then the request is cancelled, and with it any task in the pool."""

        async def watch() -> None:
            while (message := await receive())["type"] != "http.disconnect":
                if message.get("body"):
                    return
            wanted.reschedule(0)

        async def no_body() -> Message:
            return await asyncio.Future()

        async def send_and_notice_the_end(message: Message) -> None:
            if message["type"] != "http.response.start" and not message.get("more_body"):
                watcher.cancel()
            await send(message)

        try:
            async with asyncio.timeout(None) as wanted:
                watcher = asyncio.create_task(watch())
                try:
                    await self._app(scope, no_body, send_and_notice_the_end)
                finally:
                    watcher.cancel()
        except TimeoutError:
            if not wanted.expired():
                raise
        return not wanted.expired()

    def _set_prefix(self, scope: Scope) -> str:
        """Serve alike whether or not the proxy strips the prefix. Returns the path without it."""
        prefix, path = self._settings.root_path, str(scope["path"])
        if f"{path}/".startswith(f"{prefix}/"):
            path = path.removeprefix(prefix) or "/"
        scope["root_path"], scope["path"] = prefix, prefix + path
        return path

    async def _admit(self, request: Request) -> None:
        check_host(request, self._settings)
        # Before the counts, so that another site cannot use up a visitor's allowance.
        check_site(request)
        self._requests.check(request)
        check_token(request, self._settings)
        if request.method == "POST":
            self._submissions.check(request)
            declared = int(request.headers.get("content-length", 0))
            self._check_size(declared, self._arriving_bytes + declared)
            # Not for small bodies: the form that deletes an analysis must work when the store is full.
            if declared > SMALL_BODY_BYTES:
                await self._service.check_room(declared)

    def _check_size(self, own_bytes: int, all_bytes: int) -> None:
        if own_bytes > self._settings.max_upload_mb * MEGABYTE + FORM_BYTES:
            raise too_large(self._settings)
        if SMALL_BODY_BYTES < own_bytes < all_bytes and all_bytes > self._settings.max_receiving_mb * MEGABYTE:
            detail = (
                f"Too many large uploads are arriving ({self._settings.cite('max_receiving_mb')}). Try again shortly."
            )
            raise ProblemError(503, detail, RETRY_SOON)


def check_host(request: Request, settings: Settings) -> None:
    """Another site can point its own name at this machine (DNS rebinding), but cannot make that name ours."""
    if settings.allowed_hosts is None and not _is_loopback(settings.host):
        return
    name = _host_name(request.headers.get("host", ""))
    allowed = {host.strip().lower() for host in (settings.allowed_hosts or "").split(",")} - {""}
    if not (name in allowed or "*" in allowed or name == "localhost" or _address(name)):
        raise ProblemError(421, "This server does not answer to that host name. The host can add it to allowed_hosts.")


def check_site(request: Request) -> None:
    """Another site's page may link here, and do nothing else. Programs send neither header, and pass."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site:
        is_link = request.method in SAFE_METHODS and request.headers.get("sec-fetch-mode") == "navigate"
        allowed = site in ("same-origin", "none") or is_link
    else:
        # Browsers send Sec-Fetch-Site only to HTTPS and loopback addresses.
        allowed = origin is None or origin.partition("://")[2].lower() == request.headers.get("host", "-").lower()
    if not allowed:
        raise ProblemError(403, "A page on another site may not use this server. Use its own page, or a script.")


def check_token(request: Request, settings: Settings) -> None:
    """A script sends the token as a bearer. A browser asks for it as a password, under any user name."""
    if settings.token is None:
        return
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    given = credentials.strip().encode("latin-1")
    if scheme.lower() == "basic":
        try:
            given = base64.b64decode(given).partition(b":")[2]
        except ValueError:
            given = b""
    if not hmac.compare_digest(given, settings.token.encode()):
        raise ProblemError(
            401,
            "This server needs its token. In a browser, give it as the password, with any user name. "
            "From a script, send the header Authorization: Bearer TOKEN.",
            {"WWW-Authenticate": 'Basic realm="Unseen: any user name, and the token as password", charset="UTF-8"'},
        )


class Rate:
    """A count for each client, begun anew every minute. Refusals are limited too, and so are guesses at the token."""

    def __init__(self, settings: Settings, name: str) -> None:
        self._most = getattr(settings, name)
        self._limit = settings.cite(name)
        self._counts = Counter[str]()
        self._ends = 0.0

    def check(self, request: Request) -> None:
        now = time.monotonic()
        if now >= self._ends:
            self._counts, self._ends = Counter(), now + MINUTE
        client = request.client.host if request.client else ""
        self._counts[client] += 1
        if self._counts[client] > self._most:
            seconds = str(math.ceil(self._ends - now))
            detail = f"Too many requests from your address ({self._limit}). Try again in {seconds} s."
            raise ProblemError(429, detail, {"Retry-After": seconds})


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"
