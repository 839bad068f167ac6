"""Turns away every request but those of the page itself, since it holds students' marks."""

import secrets
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.wrappers import Response

LOOPBACK = "127.0.0.1"
REFUSAL = "Use the whole address that xlbuild web printed. It is new each time that xlbuild starts."
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'none'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """The token is the first part of every path. A cookie would go to any port on this computer."""

    def __init__(self, app: WSGIApplication, token: str) -> None:
        self._app, self.token = app, token

    def __call__(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        token, slash, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        if not (
            _is_from_here(environ) and secrets.compare_digest(token.encode(), self.token.encode())
        ):
            return Response(REFUSAL, 403, HEADERS)(environ, start)
        return self._app(environ | {"SCRIPT_NAME": f"/{token}", "PATH_INFO": slash + rest}, start)


def _is_from_here(environ: WSGIEnvironment) -> bool:
    """Another site's name can be made to point at this computer, so the name counts too."""
    port = "" if environ["SERVER_PORT"] == "80" else f":{environ['SERVER_PORT']}"
    host, origin = environ.get("HTTP_HOST"), environ.get("HTTP_ORIGIN")
    return host in (LOOPBACK + port, "localhost" + port) and origin in (None, f"http://{host}")
