"""The passphrase, in front of all that the server serves, and who has come in."""

import hashlib
import hmac
import html
import math
import secrets
import time
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.resources import files
from string import Template
from urllib.parse import parse_qsl, quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from juryroom import JuryroomError, Workspace
from juryroom.domain.scales import fold
from juryroom.errors import counted
from juryroom.features.team import OUT_OF_ORDER
from juryroom_studio.server import browsers

# Streamlit copies this header into `st.user`, and lets only the same user take a session up again.
HEADER, VISITOR = "x-juryroom-visitor", "visitor"

_HOST = "host"
_FREE_TRIES, _LONGEST_WAIT, _FORGOTTEN_AFTER = 5, 30, 600
# A reload closes the connection for a moment, in which its visitor still counts as present.
_STILL_PRESENT = 20
_LONGEST_FORM = 4096
_UNCACHED = {"cache-control": "no-store"}


@dataclass
class Visitor:
    """`name` is None for a host who has not said theirs, and for someone who only watches.

    `browser` is the token by which a guest holds their name.
    """

    name: str | None
    host: bool
    last_seen: float
    browser: str | None = field(default=None, repr=False)
    connections: int = 0
    id: str = field(default_factory=lambda: secrets.token_hex(8))


class Login:
    """It keeps only a salted digest of the passphrase, and only in memory: a restart signs everyone out.

    Which browser has which name is stored in the workspace, and so outlasts a restart.
    """

    def __init__(self, passphrase: str, *, named: bool = True, clock: Callable[[], float] = time.monotonic) -> None:
        self.named, self.host_link = named, {_HOST: secrets.token_urlsafe(24)}
        self.addresses: list[str] = []
        self._clock, self._salt = clock, secrets.token_bytes(32)
        self._passphrase = self._digest(passphrase)
        self._cookie = f"juryroom-{secrets.token_hex(4)}"
        self._visitors: dict[bytes, Visitor] = {}
        self._wrong_tries: dict[str, tuple[int, float]] = {}

    def visitor(self, id_: str) -> Visitor | None:
        return next((one for one in list(self._visitors.values()) if one.id == id_), None)

    def present(self) -> list[Visitor]:
        since = self._clock() - _STILL_PRESENT
        return [one for one in list(self._visitors.values()) if one.name and (one.connections or one.last_seen > since)]

    def guard(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] == "lifespan":
                return await app(scope, receive, send)
            visitor = self._visitors.get(self._digest(HTTPConnection(scope).cookies.get(self._cookie, "")))
            if scope["type"] == "http" and (answer := await self._answer(Request(scope, receive), visitor)):
                return await answer(scope, receive, send)
            if visitor is None:
                return await WebSocketClose(1008)(scope, receive, send)
            headers = [header for header in scope["headers"] if header[0].lower() != HEADER.encode()]
            visitor.connections += 1
            try:
                await app({**scope, "headers": [*headers, (HEADER.encode(), visitor.id.encode())]}, receive, send)
            finally:
                visitor.connections, visitor.last_seen = visitor.connections - 1, self._clock()

        return guarded

    async def _answer(self, request: Request, visitor: Visitor | None) -> Response | None:
        """None lets the request through."""
        if (key := request.query_params.get(_HOST)) is not None:
            if hmac.compare_digest(self._digest(key), self._digest(self.host_link[_HOST])):
                return self._admit(request, None, host=True)
            return self._form(403, "This link is from an earlier start. The host's link is in the terminal.")
        is_page = "text/html" in request.headers.get("accept", "")
        if visitor is None and is_page:
            return await self._log_in(request) if request.method == "POST" else self._form(401)
        if visitor is None:
            return PlainTextResponse("Open the studio's address and give the passphrase.", 401, _UNCACHED)
        if request.method == "POST" and is_page:
            return self._redirect(request)
        if is_page and visitor.browser and not await run_in_threadpool(_has_name, visitor):
            self._visitors = {key: one for key, one in self._visitors.items() if one is not visitor}
            return self._form(401, "This browser no longer has your name. Join again.", visitor.name or "")
        if not visitor.host and request.method not in ("GET", "HEAD"):
            return PlainTextResponse("Only the host can upload files.", 403)
        return None

    async def _log_in(self, request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _LONGEST_FORM:
                return self._form(413, "That is too long for a name and a passphrase.")
        given = dict(parse_qsl(body.decode(errors="replace")))
        name, client, now = given.get("name", ""), request.client.host if request.client else "", self._clock()
        self._wrong_tries = {
            other: tries for other, tries in self._wrong_tries.items() if now - tries[1] < _FORGOTTEN_AFTER
        }
        count, last = self._wrong_tries.get(client, (0, now))
        if count >= _FREE_TRIES and (wait := last + min(2 ** (count - _FREE_TRIES + 1), _LONGEST_WAIT) - now) > 0:
            return self._form(429, f"Too many wrong tries. Try again in {counted(math.ceil(wait), 'second')}.", name)
        if not hmac.compare_digest(self._digest(given.get("passphrase", "")), self._passphrase):
            self._wrong_tries[client] = count + 1, now
            return self._form(403, "That is not the passphrase. Ask the host for it.", name)
        if not self.named:
            return self._admit(request, None, host=False)
        if not (browser := browsers.token(request.cookies)):
            return self._form(400, "Your name is kept in a cookie. Allow cookies, and open the address again.", name)
        if fold(name) in (fold(one.name or "") for one in self.present() if one.host):
            return self._form(400, f"The host goes by {name}. Choose another name, such as with an initial.", name)
        try:
            name = await run_in_threadpool(_join, name, browser)
        except JuryroomError as refusal:
            return self._form(400, str(refusal), name)
        # Whoever had the name before must not come back under it.
        self._visitors = {key: one for key, one in self._visitors.items() if one.host or one.name != name}
        return self._admit(request, name, host=False, browser=browser)

    def _admit(self, request: Request, name: str | None, *, host: bool, browser: str | None = None) -> Response:
        token, answer = secrets.token_urlsafe(32), self._redirect(request)
        self._visitors[self._digest(token)] = Visitor(name, host, self._clock(), browser)
        answer.set_cookie(self._cookie, token, secure=request.url.scheme == "https", httponly=True, samesite="lax")
        return answer

    def _redirect(self, request: Request) -> Response:
        """To the page asked for, without the host's key: the address bar may be on a projector."""
        path, query = f"/{quote(request.url.path.lstrip('/'))}", request.url.remove_query_params(_HOST).query
        return RedirectResponse(f"{path}?{query}" if query else path, 303, _UNCACHED)

    def _form(self, status: int, refusal: str = "", name: str = "") -> Response:
        page = Template((files("juryroom_studio.server") / "login.html").read_text(encoding="utf-8"))
        name_box = "required autofocus" if self.named else "disabled"
        filled = page.substitute(refusal=html.escape(refusal), name=html.escape(name), name_box=name_box)
        return HTMLResponse(filled, status, _UNCACHED)

    def _digest(self, secret: str) -> bytes:
        # A phone's keyboard adds a space after a word, and may compose accents in another way.
        plain = unicodedata.normalize("NFKC", secret).strip()
        return hmac.digest(self._salt, plain.encode(errors="replace"), hashlib.sha256)


def _join(name: str, browser: str) -> str:
    try:
        workspace = Workspace()
    except JuryroomError:
        raise JuryroomError(OUT_OF_ORDER) from None
    return workspace.as_guest(name, browser=browser).join()


def _has_name(visitor: Visitor) -> bool:
    try:
        return Workspace().as_guest(visitor.name, browser=visitor.browser).has_name()
    except JuryroomError:
        # The page will say that the workspace cannot be used.
        return True
