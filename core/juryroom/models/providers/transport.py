"""The one HTTP client of served models and endpoints, so that both obey the same limits, proxies and certificates.

DSPy has no public names for its transport, so this is the one module that imports from `dspy._vendor`.
"""

import os
import socket
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.request import getproxies, proxy_bypass

import certifi
import dspy
from dspy._vendor.lm15.transports import StdlibTransport, TransportError, TransportRequest, TransportResponse
from dspy._vendor.lm15.transports._exceptions import ConnectError, ReadTimeout, WriteTimeout

from juryroom.models.providers import failures, routes
from juryroom.models.specs import LONGEST_REPLY


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes

    def for_dspy(self) -> TransportResponse:
        head = {"status": self.status, "reason": "", "headers": list(self.headers.items()), "http_version": "1.1"}
        return TransportResponse(**head, chunks=iter([self.body]), release=lambda *_: None)


class Transport(StdlibTransport):
    """DSPy's client bounds the wait for each byte. This one bounds a whole exchange, in time and in size.

    `url` is the server's address, or None for a hosted provider's own. Redirects are not followed.
    """

    def __init__(self, url: str | None, timeout: float) -> None:
        url = url or "https://"
        self._timeout, self._exchange = timeout, threading.local()
        proxied = _is_proxied(url)
        certificates = _certificates() if url.lower().startswith("https") else None
        waits = dict.fromkeys(("read_timeout", "write_timeout", "pool_timeout"), timeout)
        super().__init__(**waits, trust_env=proxied, ca_bundle=certificates)

    def request(self, method: str, url: str, headers: Sequence[tuple[str, str]] = (), body: bytes = b"") -> Reply:
        return self.exchange(TransportRequest(method, url, list(headers), body))

    def exchange(self, request: TransportRequest) -> Reply:
        """Raises DSPy's errors. The headers' names are in lower case."""
        self._exchange.deadline = time.monotonic() + self._timeout
        body = bytearray()
        try:
            with super().stream(request) as reply:
                for chunk in reply:
                    body += chunk
                    if len(body) > LONGEST_REPLY:
                        break
        except (ReadTimeout, WriteTimeout) as error:
            raise failures.TimedOut(self._timeout) from error
        except ConnectError as error:
            raise dspy.LMTransportError(str(error)) from error
        except TransportError as error:
            kind = dspy.LMTransportError if "forbidden byte" in str(error) else failures.Dropped
            raise kind(str(error)) from error
        if len(body) > LONGEST_REPLY and reply.status < 300:
            raise failures.Overlong(status=reply.status)
        return Reply(reply.status, {name.lower(): value for name, value in reply.headers}, bytes(body))

    def _open(self, *arguments: object, **options: object) -> object:
        connection = super()._open(*arguments, **options)
        connection.sock = _Socket(connection.sock, self._exchange)
        return connection


class _Socket:
    """Waits for the next bytes only until the deadline of the thread's exchange, however slowly they come."""

    def __init__(self, connected: socket.socket, exchange: threading.local) -> None:
        self._socket, self._exchange = connected, exchange

    def __getattr__(self, name: str) -> object:
        return getattr(self._socket, name)

    def recv(self, size: int) -> bytes:
        if (left := self._exchange.deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self._socket.settimeout(left)
        return self._socket.recv(size)


def _is_proxied(url: str) -> bool:
    """A proxy is another machine, so a call to this one never goes through it."""
    host, proxies = routes.host(url), getproxies()
    scheme = next(filter(proxies.get, (url.partition(":")[0].lower(), "all")), None)
    if not scheme or routes.is_loopback(host) or (host and proxy_bypass(host)):
        return False
    if "://" in proxies[scheme] and not proxies[scheme].lower().startswith("http://"):
        # The message leaves the proxy's address out, which may hold a password.
        raise dspy.LMConfigurationError(f"{scheme.upper()}_PROXY must name a proxy whose address starts with http://.")
    return True


def _certificates() -> str | None:
    """A file of authorities to trust beside the system's. OpenSSL itself reads SSL_CERT_FILE and SSL_CERT_DIR."""
    for name in filter(os.environ.get, ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")):
        if not Path(os.environ[name]).is_file():
            raise dspy.LMConfigurationError(f"{name} must name a file of certificates, and {os.environ[name]} is none.")
        return os.environ[name]
    # Python's own installers for macOS come with no authorities at all.
    return None if os.environ.get("SSL_CERT_DIR") else certifi.where()
