"""Taking documents in from the inputs: only those that need work, and only as fast as there is room."""

import asyncio
import hashlib
from collections.abc import Coroutine
from typing import Any

from jobs import work
from jobs.containers import Containers
from jobs.inputs import list_entries
from jobs.inputs.entry import Entry
from jobs.ledger import Ledger
from jobs.runner import Runner
from jobs.settings import Job
from jobs.store import Row
from summarizer.errors import PassingError, SummarizerError

# Documents in progress are held in memory, at several times their size.
_MOST_OPEN_BYTES = 24 * 2**20
_LOAD_IN_THREAD_BYTES = 2**18


class Intake:
    def __init__(self, job: Job, standard_input: bytes, ledger: Ledger, runner: Runner) -> None:
        self._job = job
        self._standard_input = standard_input
        self._ledger = ledger
        self._runner = runner
        self._open: dict[asyncio.Task[None], int] = {}
        self._downloading: set[str] = set()

    async def take_all(self) -> None:
        """Every entry is reported once, even after a stop: then as pending, without being read."""
        runner = self._runner
        waited, runner.waiting = runner.waiting, set()
        containers = Containers(self._job, self._ledger, runner.report)
        try:
            for number, entry in enumerate(list_entries(self._job, self._standard_input, containers)):
                row = self._ledger.store.row(entry.source)
                # Otherwise it was named twice, or settled in an earlier round.
                if entry.source in waited or not (
                    entry.source in self._downloading or (row and row.run == self._ledger.run)
                ):
                    waited.discard(entry.source)
                    await self._take(entry, row, number)
                if number % 50 == 0:
                    await asyncio.sleep(0)
            await self._make_room(for_all=True)
        finally:
            runner.waiting |= waited if runner.stopped_by else set()
            self.abandon()
            await asyncio.gather(*self._open, return_exceptions=True)

    def abandon(self) -> None:
        """After a stop, wait no longer for replies or workers."""
        for task in self._open:
            task.cancel()

    async def _take(self, entry: Entry, row: Row | None, priority: int) -> None:
        ledger, runner = self._ledger, self._runner
        if entry.problem:
            return self._turn_away(entry, row, entry.problem)
        if row and ledger.is_settled(row, stamp=entry.stamp):
            return runner.report(ledger.carry_over(row, entry))
        await self._make_room()
        if runner.stopped_by and not row:
            return self._turn_away(entry, row, runner.stopped_by)
        if runner.stopped_by and row and entry.stamp and entry.stamp == row.stamp:
            pending = ledger.begin(entry, row, row.sha256 or "")
            return runner.report(ledger.give_up(pending, runner.stopped_by, set()))
        if entry.is_remote:
            self._downloading.add(entry.source)
            self._open[asyncio.create_task(self._download(entry, row, priority))] = entry.size
        elif summarizing := await self._load(entry, row, priority):
            self._open[asyncio.create_task(summarizing)] = entry.size

    async def _download(self, entry: Entry, row: Row | None, priority: int) -> None:
        """Objects are fetched side by side, unlike the members of an archive."""
        summarizing = await self._load(entry, row, priority)
        self._downloading.discard(entry.source)
        if summarizing:
            await summarizing

    async def _load(self, entry: Entry, row: Row | None, priority: int) -> Coroutine[Any, Any, None] | None:
        """The work that the entry's bytes turn out to need, if any."""
        is_quick = entry.is_record or (entry.stamp_now and entry.size < _LOAD_IN_THREAD_BYTES)
        try:
            data = entry.load() if is_quick else await asyncio.to_thread(entry.load)
        except SummarizerError as error:
            self._turn_away(entry, row, error)
            return None
        sha256 = hashlib.sha256(data).hexdigest()
        if row and self._ledger.is_settled(row, sha256=sha256):
            self._runner.report(self._ledger.carry_over(row, entry))
            return None
        return self._runner.summarize(
            self._ledger.begin(entry, row, sha256), work.Payload.of(entry, data), priority
        )

    def _turn_away(self, entry: Entry, row: Row | None, error: SummarizerError) -> None:
        is_news = isinstance(error, PassingError) or not row or row.error != str(error)
        self._runner.report(self._ledger.turn_away(entry, row, error), is_news)

    async def _make_room(self, for_all: bool = False) -> None:
        while True:
            for task in [task for task in self._open if task.done()]:
                del self._open[task]
                if not task.cancelled():
                    task.result()  # A full disk or a bug ends the run.
            least, most = self._runner.room()
            is_full = len(self._open) >= most or (
                len(self._open) >= least and sum(self._open.values()) > _MOST_OPEN_BYTES
            )
            if not self._open or not (is_full or for_all):
                return
            # The room grows once the server is known, which no document's end announces.
            await asyncio.wait(self._open, timeout=0.1, return_when=asyncio.FIRST_COMPLETED)
