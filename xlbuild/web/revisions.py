"""Optimistic concurrency control, so that a stale browser tab cannot revert a newer change."""

from collections import defaultdict

from flask import request

CLIENT_HEADER, REVISION_HEADER = "X-Client", "X-Revision"
UNVERSIONED_BLUEPRINTS = ("home", "check", None)
"""Their POSTs start something new, or name their target, so none reverts an edit."""


class Revisions:
    """For each lesson or class, the revision that each client last wrote."""

    def __init__(self) -> None:
        self._last_writes: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)

    def get_current(self) -> int:
        return max(self._get_last_writes().values(), default=0)

    def is_request_stale(self) -> bool:
        """Whether another client has written since the revision that the request states."""
        seen_revision = request.headers.get(REVISION_HEADER, type=int)
        client = request.headers.get(CLIENT_HEADER, "")
        return seen_revision is not None and any(
            revision > seen_revision
            for writer, revision in self._get_last_writes().items()
            if writer != client
        )

    def record_write(self) -> int:
        """Return the new revision."""
        client = request.headers.get(CLIENT_HEADER, "")
        self._get_last_writes()[client] = self.get_current() + 1
        return self.get_current()

    def _get_last_writes(self) -> dict[str, int]:
        if request.blueprint in UNVERSIONED_BLUEPRINTS:
            return {}
        # Every page under /lessons/ID or /classes/ID edits the same resource.
        return self._last_writes[tuple(request.path.split("/")[1:3])]
