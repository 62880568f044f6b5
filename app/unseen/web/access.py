"""Who may ask: checks on a request's headers. Each raises ProblemError."""

import base64
import hmac
import ipaddress
import math
import time
from collections import Counter
from urllib.parse import urlsplit

from fastapi import Request

from unseen.jobs.problems import ProblemError
from unseen.settings import Settings

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
MINUTE = 60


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
