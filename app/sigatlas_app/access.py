"""Who may reach the server, and who is asking."""

import ipaddress
import secrets
import socket
from dataclasses import dataclass
from typing import Self

from starlette.requests import HTTPConnection
from starlette.responses import Response

from sigatlas.names import split
from sigatlas_app.settings import Settings

WORKSPACE_COOKIE = "sigatlas_workspace"
KEY_COOKIE, KEY_HEADER = "sigatlas_access", "X-Access-Key"
OPERATOR_COOKIE, OPERATOR_HEADER = "sigatlas_operator", "X-Operator-Token"

HEADERS = {
    # Plotly and Swagger UI style their elements inline, and Plotly exports through data URLs.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    # No path, as it may hold an id. With `no-referrer`, a form's post would lose its Origin.
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
"""Every response carries these."""

_COOKIE_SECONDS = 400 * 24 * 3600  # the most that browsers allow


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _matches(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(), secret.encode())


@dataclass(frozen=True)
class Access:
    key: str | None
    """What every visitor must give, if anything."""
    operator_token: str
    is_exposed: bool
    hosts: frozenset[str]

    @classmethod
    def of(cls, settings: Settings, listen_on: str = "127.0.0.1") -> Self:
        hosts = {host.lower() for host in split(settings.allowed_hosts)}
        # A name of its own means that a proxy brings it visitors, even on loopback.
        is_exposed = not all(map(is_loopback, [listen_on, *hosts]))
        key = settings.access_key
        if is_exposed:
            hosts |= {listen_on.lower(), socket.gethostname().lower()}
            key = key or (None if settings.open_access else secrets.token_hex(16))
        token = settings.operator_token or secrets.token_hex(16)
        return cls(key, token, is_exposed, frozenset(hosts))

    def knows_host(self, host: str) -> bool:
        """A hostile site can point its own name at this server, but an address is no one's name."""
        return is_loopback(host) or host in self.hosts or (self.is_exposed and bool(_address(host)))

    def is_key(self, given: str | None) -> bool:
        return self.key is None or _matches(given, self.key)

    def is_operator_token(self, given: str | None) -> bool:
        return _matches(given, self.operator_token)

    def is_operator(self, request: HTTPConnection) -> bool:
        given = request.headers.get(OPERATOR_HEADER) or request.cookies.get(OPERATOR_COOKIE)
        return self.is_operator_token(given)

    def admits(self, request: HTTPConnection) -> bool:
        given = request.headers.get(KEY_HEADER) or request.cookies.get(KEY_COOKIE)
        return self.is_key(given) or self.is_operator(request)


def set_cookie(request: HTTPConnection, response: Response, name: str, value: str) -> None:
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(name, value, _COOKIE_SECONDS, secure=secure, httponly=True, samesite="lax")
