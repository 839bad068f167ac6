"""Runs the commands in worker processes, so that any of them can be cancelled at any moment.

A worker that crashes on somebody's file then costs the page nothing, too.
"""

import pickle
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from xlbuild.errors import MachineError, XlbuildError, explained
from xlbuild.system.worker_process import WorkerLostError, WorkerProcess
from xlbuild.system.workers import START_SECONDS
from xlbuild.web import tasks

WORKERS_KEPT_READY = 2
BRIEF_SECONDS = 1
"""Waiting this long for work that nobody wants is quicker than replacing its worker."""
HEAVY_SECONDS = 5
"""After longer work a worker is let go, and so its memory too."""


@dataclass(frozen=True)
class JobState:
    """A job at one moment, so that no page shows it as both at work and done."""

    key: Hashable
    is_working: bool
    is_cancelled: bool
    error: XlbuildError | None
    result: Any
    percent: int
    seconds: float

    @property
    def is_done(self) -> bool:
        return not (self.is_working or self.is_cancelled or self.error)


class Job:
    def __init__(self, key: Hashable, meter: Path, latest: Any) -> None:
        self.key, self.meter = key, meter
        self.latest = latest
        """Its result, or until then the last one for the same subject."""
        self.result: Any = None
        self.error: XlbuildError | None = None
        self.is_cancelled = False
        self.started, self.finished = time.monotonic(), threading.Event()
        self.worker: WorkerProcess | None = None

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def report(self, patience: float = 0) -> JobState:
        if not self.finished.wait(patience):
            return JobState(
                self.key, True, False, None, None, tasks.read_meter(self.meter), self.seconds
            )
        was_in_time = self.is_cancelled and self.result is None
        return JobState(self.key, False, was_in_time, self.error, self.result, 0, self.seconds)

    def cancel(self) -> None:
        if not self.finished.is_set():
            self.is_cancelled = True
            if worker := self.worker:
                worker.kill()
            self.finished.wait()


class Jobs:
    """One job at a time for each subject, such as a lesson's preview or a class's marks."""

    def __init__(self, scratch: Path) -> None:
        self._scratch, self._numbers = scratch, count()
        self._jobs: dict[Hashable, Job] = {}
        self._starting, self._pooling = threading.RLock(), threading.Lock()
        self._idle: list[WorkerProcess] = []
        self._is_closed = False
        for _ in range(WORKERS_KEPT_READY):
            threading.Thread(target=self._ready_a_worker, daemon=True).start()

    def report(self, subject: Hashable, patience: float = 0) -> JobState | None:
        job = self._jobs.get(subject)
        return job.report(patience) if job else None

    def latest(self, subject: Hashable) -> Any:
        job = self._jobs.get(subject)
        return job.latest if job else None

    def ensure(self, subject: Hashable, key: Hashable, task: tasks.Task) -> Job:
        """The subject's job if it was for the same key, and else a new one."""
        with self._starting:
            job = self._jobs.get(subject)
            return job if job and job.key == key else self.start(subject, task, key)

    def start(
        self,
        subject: Hashable,
        task: tasks.Task,
        key: Hashable = None,
        then: Callable[[Job], None] = lambda job: None,
    ) -> Job:
        """`then` is called however the job ends, before anyone is told that it has."""
        with self._starting:
            if before := self._jobs.get(subject):
                before.finished.wait(max(0, BRIEF_SECONDS - before.seconds))
                before.cancel()
            meter = self._scratch / f"meter-{next(self._numbers)}"
            job = self._jobs[subject] = Job(key, meter, before.latest if before else None)
            threading.Thread(target=self._run, args=[job, task, then], daemon=True).start()
            return job

    def cancel(self, subject: Hashable) -> None:
        if job := self._jobs.get(subject):
            job.cancel()

    def forget(self, subject: Hashable) -> None:
        self.cancel(subject)
        self._jobs.pop(subject, None)

    def close(self) -> None:
        self._is_closed = True
        for job in list(self._jobs.values()):
            job.cancel()
        with self._pooling:
            while self._idle:
                self._idle.pop().close()

    def _run(self, job: Job, task: tasks.Task, then: Callable[[Job], None]) -> None:
        try:
            try:
                self._perform(job, task)
            finally:
                then(job)
        except Exception as error:
            job.error = explained(error)
        finally:
            job.finished.set()

    def _perform(self, job: Job, task: tasks.Task) -> None:
        worker = job.worker = self._take_worker()
        try:
            if not job.is_cancelled:
                job.result = job.latest = worker.ask(pickle.dumps((task, job.meter)), None)
        except XlbuildError as error:
            job.error = error
        except WorkerLostError as error:
            if not job.is_cancelled:
                job.error = MachineError(f"The work stopped: {error}. Is the file damaged?")
        finally:
            job.worker = None
            if (
                job.is_cancelled
                or isinstance(job.error, MachineError)
                or job.seconds > HEAVY_SECONDS
            ):
                worker.close()
                threading.Thread(target=self._ready_a_worker, daemon=True).start()
            else:
                self._put_back(worker)
            job.meter.unlink(missing_ok=True)

    def _take_worker(self) -> WorkerProcess:
        with self._pooling:
            if self._idle:
                return self._idle.pop()
        return _new_worker()

    def _ready_a_worker(self) -> None:
        with suppress(OSError, WorkerLostError):  # the next job will meet the same, and say so
            if not self._is_closed:
                self._put_back(_new_worker())

    def _put_back(self, worker: WorkerProcess) -> None:
        with self._pooling:
            if self._is_closed or len(self._idle) == WORKERS_KEPT_READY:
                worker.close()
            else:
                self._idle.append(worker)


def _new_worker() -> WorkerProcess:
    worker = WorkerProcess(None, guarded=False, module=tasks.__name__)
    worker.ask(pickle.dumps(tasks.perform), START_SECONDS)
    worker.ask(pickle.dumps((tasks.Task(tasks.warm_up), None)), START_SECONDS)
    return worker
