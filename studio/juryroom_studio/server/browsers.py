"""Tell browsers apart, across tabs, reloads and restarts, by a cookie that holds a random token."""

import secrets
from collections.abc import Mapping

import streamlit as st
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from juryroom.domain.records import digest

# A page served in the clear can neither read nor replace a secure cookie, so each kind has a name of its own.
_COOKIES = {"https": "__Host-juryroom-browser", "http": "juryroom-browser"}
# The longest that browsers allow. Each visit renews it.
_SECONDS = 400 * 24 * 3600


def token(cookies: Mapping[str, str]) -> str | None:
    return next(filter(None, map(cookies.get, _COOKIES.values())), None)


def current() -> str:
    """An id for the browser of this script run. Those without the cookie, as under `streamlit run`, share one."""
    return digest("browser", token(st.context.cookies.to_dict()))


def remember(app: ASGIApp) -> ASGIApp:
    """Middleware that sets the cookie with each page."""

    async def with_cookie(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), (b"set-cookie", _cookie(HTTPConnection(scope)))]
            await send(message)

        # A form posted from another site comes without the cookie, and must not replace it.
        is_page = scope.get("method") == "GET" and "text/html" in HTTPConnection(scope).headers.get("accept", "")
        await app(scope, receive, send_cookie if is_page else send)

    return with_cookie


def _cookie(request: HTTPConnection) -> bytes:
    holder, scheme = Response(), request.url.scheme
    value = token(request.cookies) or secrets.token_urlsafe(32)
    holder.set_cookie(_COOKIES[scheme], value, _SECONDS, secure=scheme == "https", httponly=True, samesite="lax")
    return holder.headers["set-cookie"].encode()
