"""Worker processes. One that hangs or crashes is replaced, and costs only the document that it had."""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeVar

from pebble import ProcessExpired, ProcessPool

from jobs.settings import Job
from summarizer.errors import DocumentError, PassingError, SummarizerError
from summarizer.readers import READER_OF_EXTENSION

T = TypeVar("T")

MAX_WORKER_BYTES = 6 * 2**30


class Workers(Protocol):
    """Where the heavy steps run. `submit` is that of a concurrent.futures executor."""

    count: int

    def submit(self, function: Callable[..., T], *arguments: object) -> Future[T]: ...

    async def run(self, function: Callable[..., T], *arguments: object) -> T:
        """Raises DocumentError for a task that fails, hangs or crashes."""

    def close(self) -> None: ...


def open_workers(job: Job) -> Workers:
    if job.cluster:
        from jobs.cluster import ClusterWorkers

        return ClusterWorkers(job)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    only = Path(job.inputs[0]) if len(job.inputs) == 1 else None
    is_one_document = only and only.suffix.lower() in READER_OF_EXTENSION and only.is_file()
    return LocalWorkers(job.workers or (1 if is_one_document else min(8, cores or 1)), job.read_timeout)


class LocalWorkers:
    """The processes start at the first task, so a run with nothing to do starts none."""

    def __init__(self, count: int, seconds: float | None = None) -> None:
        self.count = count
        self._seconds = seconds
        # A forked child would inherit the lock, the database and the locks of our threads.
        context: Any = multiprocessing.get_context("spawn")
        self._pool = ProcessPool(count, initializer=_serve_parent, context=context)

    def schedule(
        self, function: Callable[..., T], arguments: Sequence[object], seconds: float | None
    ) -> Future[T]:
        return self._pool.schedule(guarded, [function, *arguments], timeout=seconds)

    def submit(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        return self.schedule(function, arguments, self._seconds)

    async def run(self, function: Callable[..., T], *arguments: object) -> T:
        with as_document_errors():
            return await asyncio.wrap_future(self.submit(function, *arguments))

    def close(self) -> None:
        self._pool.stop()
        self._pool.join()


@contextmanager
def as_document_errors() -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise DocumentError(
            "working on it took too long; raise read_timeout, and use --retry-failed"
        ) from None
    except ProcessExpired as error:
        raise PassingError(f"it crashed the worker (exit code {error.exitcode}); save it again") from None


def guarded(function: Callable[..., T], *arguments: object) -> T:
    try:
        return function(*arguments)
    except (SummarizerError, SystemExit, KeyboardInterrupt):
        raise
    except MemoryError:
        raise DocumentError("it needs more memory than a worker may take; split it") from None
    except BaseException as error:  # A parser's panic is no Exception.
        raise DocumentError(f"it could not be processed ({type(error).__name__}: {error})") from None


def _serve_parent() -> None:
    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_WORKER_BYTES, resource.RLIM_INFINITY))
    if hasattr(os, "nice"):
        os.nice(5)  # A reply that waits for the coordinator holds up a request slot.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent decides.
    threading.Thread(target=exit_with_parent, daemon=True).start()
