"""Serves the page to this computer alone."""

import logging
import secrets
import threading
import webbrowser
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from waitress.server import create_server

from xlbuild.errors import XlbuildError
from xlbuild.web.app import LONGEST_REQUEST, create_app
from xlbuild.web.desk import open_desk
from xlbuild.web.guard import LOOPBACK, Guard

THREADS = 8


class LocalServer:
    def __init__(self, folder: str | Path | None, port: int) -> None:
        if not 0 <= port < 2**16:
            raise XlbuildError(f"--port needs a number up to 65535, not {port}.")
        # Not in Documents, which many computers copy to a cloud service unasked.
        self.folder = Path(folder or Path.home() / "xlbuild-work").resolve()
        self._port = port

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            desk = stack.enter_context(open_desk(self.folder))
            guard = Guard(create_app(desk), secrets.token_urlsafe(24))
            logging.getLogger("waitress").setLevel(logging.ERROR)
            try:
                self._server = create_server(
                    guard,
                    host=LOOPBACK,
                    port=self._port,
                    threads=THREADS,
                    max_request_body_size=LONGEST_REQUEST,
                )
            except OSError as error:
                raise XlbuildError(
                    f"Cannot listen on port {self._port}: {error.strerror}. Choose another with "
                    "--port, or leave that out."
                ) from None
            stack.callback(self._server.close)
            self.address = f"http://{LOOPBACK}:{self._server.effective_port}/{guard.token}/"
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def open_in_browser(self) -> None:
        """In a thread, since some browsers return only when they are closed."""
        threading.Thread(target=webbrowser.open, args=[self.address], daemon=True).start()

    def run(self) -> None:
        """Until Ctrl+C."""
        self._server.run()
