"""Workers on a Dask cluster. A task carries its bytes there and its files back, so no disk is shared.

Each Dask worker hands its tasks to processes like our local ones, so that a parser which hangs or crashes
costs one document there too.
"""

import asyncio
import hashlib
import logging
import multiprocessing
import pickle
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import jobs
import summarizer
from jobs.settings import Job
from jobs.workers import LocalWorkers, as_document_errors
from summarizer.blocking import run_to_end
from summarizer.errors import PassingError, RunStopped, SummarizerError, UsageError, missing_extra
from summarizer.readers import readers_version

log = logging.getLogger("summarizer")

T = TypeVar("T")

_CONNECT_SECONDS = 10
_WATCH_SECONDS = 5
_pool_lock = threading.Lock()


class ClusterWorkers:
    def __init__(self, job: Job) -> None:
        try:
            import distributed
        except ImportError:
            raise UsageError(f"cluster is set; {missing_extra('cluster')}") from None
        self.count = 0
        self._job = job
        self._killed = distributed.KilledWorker
        try:
            run_to_end(_knock(str(job.cluster)))
            self._client: Any = distributed.Client(
                job.cluster, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except Exception as error:  # A wrong address, certificate and version each have their own kind.
            raise RunStopped(
                f"cannot reach the Dask scheduler at {job.cluster} ({error}); check cluster"
            ) from None
        try:
            self._check_workers()
        except BaseException:
            self.close()
            raise
        self._executor = self._client.get_executor(pure=False)
        self._seen_workers_at = self._looked_at = time.monotonic()
        self._alone = asyncio.Lock()
        self._running: set[asyncio.Future[Any]] = set()

    def submit(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        call = _Sealed(do_task, fingerprint(), pickle.dumps((function, arguments)), self._job.read_timeout)
        future: Future[T] = self._executor.submit(pickle.loads, pickle.dumps(call))
        return future

    async def run(self, function: Callable[..., T], *arguments: object) -> T:
        """Dask itself sends a lost worker's tasks to another, and gives up on those that it lost several times."""
        try:
            async with self._alone:
                future = asyncio.wrap_future(self.submit(function, *arguments))
            result: T = await self._result(future)
            return result
        except self._killed:
            log.debug("a task was lost with several workers, and is tried alone")
        async with self._alone:  # It may only have shared its workers with the culprit.
            await asyncio.gather(*self._running, return_exceptions=True)
            try:
                result = await self._result(asyncio.wrap_future(self.submit(function, *arguments)))
                return result
            except self._killed:
                raise PassingError("it killed each Dask worker that took it; give them more memory") from None

    def close(self) -> None:
        self._client.close()

    async def _result(self, future: "asyncio.Future[Any]") -> Any:
        self._running.add(future)
        try:
            while not (await asyncio.wait([future], timeout=_WATCH_SECONDS))[0]:
                await self._watch()
            if future.cancelled():
                raise RunStopped(
                    f"the Dask scheduler at {self._job.cluster} is gone; run again when it is back"
                )
            if isinstance(future.exception(), ImportError):
                raise RunStopped("a Dask worker that joined cannot import summarizer; install it there")
            outcome = pickle.loads(future.result())
            if isinstance(outcome, SummarizerError):
                raise outcome
            return outcome
        finally:
            future.cancel()
            self._running.discard(future)

    async def _watch(self) -> None:
        now = time.monotonic()
        if now - self._looked_at >= _WATCH_SECONDS:
            self._looked_at = now
            try:
                threads = sum((await asyncio.to_thread(self._client.nthreads)).values())
            except Exception as error:  # Dask has several kinds for a lost connection.
                raise RunStopped(
                    f"the Dask scheduler at {self._job.cluster} is gone ({error}); run again"
                ) from None
            if threads:
                self.count, self._seen_workers_at = threads, now
            elif now - self._seen_workers_at > self._job.outage_wait:
                raise RunStopped(
                    f"the cluster has had no workers for {self._job.outage_wait:g} s; start some"
                )

    def _check_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=3 * _CONNECT_SECONDS)
        except TimeoutError:
            raise RunStopped(f"the cluster at {self._job.cluster} has no workers; start some") from None
        asking = pickle.dumps(_Sealed(fingerprint))
        for address, found in self._client.run(pickle.loads, asking, on_error="return").items():
            if found != fingerprint():
                has = (
                    f"cannot import summarizer ({found})"
                    if isinstance(found, Exception)
                    else "has another version"
                )
                raise RunStopped(
                    f"the Dask worker {address} {has}; install the same summarizer and extras there"
                )
        self.count = sum(self._client.nthreads().values())


async def _knock(address: str) -> None:
    """A Client that fails to start cannot be closed, and holds up our exit. A bare connection can."""
    from distributed.comm.core import connect
    from distributed.security import Security

    connection = await connect(address, _CONNECT_SECONDS, **Security().get_connection_args("client"))
    await connection.close()


class _Sealed:
    """A call that is made when it is unpickled. To Dask it is bytes, so the scheduler needs nothing of ours."""

    def __init__(self, function: Callable[..., object], *arguments: object) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return self._call


@cache
def fingerprint() -> str:
    """Of our code and of the libraries that read files: all that could make a worker's result differ."""
    paths = (path for package in (jobs, summarizer) for path in sorted(Path(package.__path__[0]).rglob("*")))
    code = b"".join(path.read_bytes() for path in paths if path.suffix in (".py", ".html", ".css", ".js"))
    return hashlib.sha256(code + readers_version().encode()).hexdigest()


def do_task(expected: str, task: bytes, seconds: float) -> bytes:
    """On a Dask worker. Our errors travel as values, or Dask would log each with the document's text."""
    import distributed

    try:
        if expected != fingerprint():
            raise RunStopped(
                "a Dask worker that joined has another version; install the same summarizer there"
            )
        function, arguments = pickle.loads(task)
        with _pool_lock:
            future = _pool(distributed.get_worker().state.nthreads).schedule(function, arguments, seconds)
        with as_document_errors():
            return pickle.dumps(future.result())
    except SummarizerError as error:
        return pickle.dumps(error)


@cache
def _pool(processes: int) -> LocalWorkers:
    # A daemon may have no children, lest they outlive it. Ours watch their parent, and exit with it.
    multiprocessing.current_process().daemon = False
    return LocalWorkers(processes)
