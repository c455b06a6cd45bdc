"""The web server around the pages: it serves plotly.js itself, and keeps data on this machine."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from centilab.dashboard.chart import PLOTLY_FILE

OWN_ORIGIN_ONLY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'"


def app_options() -> dict[str, Any]:
    """The keywords for `st.App`."""
    # Starlette would spool any upload over 1 MB to a temporary file.
    MultiPartParser.spool_max_size = sys.maxsize
    base = f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
    return {
        "routes": [Route(f"{base}/{PLOTLY_FILE}", _plotly)],
        "middleware": [Middleware(_own_origin_only)],
        "on_script_error": _apologise,
    }


def _plotly(_: Request) -> FileResponse:
    package = find_spec("plotly")
    assert package and package.origin
    # Naming an encoding stops the server from compressing 5 MB again for every visitor.
    headers = {"Cache-Control": "max-age=31536000, immutable", "Content-Encoding": "identity"}
    return FileResponse(Path(package.origin).parent / "package_data/plotly.min.js", headers=headers)


def _own_origin_only(app: ASGIApp) -> ASGIApp:
    """Forbid the page to load anything from elsewhere, and other sites to connect to it.

    Streamlit refuses other sites too, but only after asking an outside service for its own address.
    """

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = OWN_ORIGIN_ONLY
            await send(message)

        if scope["type"] == "websocket" and _is_from_another_site(Headers(scope=scope)):
            await WebSocketClose()(scope, receive, send)
        else:
            await app(scope, receive, send_with_policy)

    return guarded


def _is_from_another_site(headers: Headers) -> bool:
    return "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host")


def _apologise(_: Exception) -> bool:
    st.error("Something went wrong in Centilab. Your data are safe; the terminal has the details.")
    return True
