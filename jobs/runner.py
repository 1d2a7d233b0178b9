"""One run: documents stream in, share the workers and the model, and leave as files."""

import asyncio
import hashlib
import re
from collections.abc import Callable, Iterator

from jobs import work
from jobs.batch.book import InBatch
from jobs.batch.rounds import Rounds
from jobs.inputs.entry import Entry
from jobs.ledger import Ledger
from jobs.replies import request_key
from jobs.settings import Job
from jobs.store import Row
from jobs.workers import Workers
from summarizer.asking import Request
from summarizer.driver import grow
from summarizer.errors import (
    DocumentError,
    NotADocument,
    PassingError,
    Postponed,
    RunStopped,
    SummarizerError,
)
from summarizer.models.session import Session, usage_of
from summarizer.replies import Outcome
from summarizer.tree import Tree

# Documents in progress are held in memory, at several times their size.
_MOST_OPEN_BYTES = 24 * 2**20
_LOAD_IN_THREAD_BYTES = 2**18
_ALIKE_FAILURES_TO_STOP = 5


class Runner:
    def __init__(
        self,
        job: Job,
        session: Session,
        ledger: Ledger,
        workers: Workers,
        report: Callable[[Row], None],
        rounds: Rounds | None,
    ) -> None:
        self.stopped_by: SummarizerError | None = None
        # The sources that wait for a batch. They are reported once, when the run ends or their replies are in.
        self.waiting: set[str] = set()
        self.has_news = False
        self._waited: set[str] = set()
        self._settings = job.for_workers()
        self._rounds = rounds
        self._session = session
        self._ledger = ledger
        self._workers = workers
        self._report = report
        self._open: dict[asyncio.Task[None], int] = {}
        self._is_warm = False
        self._first_failures: list[Row] | None = []

    async def run(self, entries: Iterator[Entry]) -> None:
        """Every entry is reported once, even after a stop: then as pending, without being read."""
        self._waited, self.waiting = self.waiting, set()
        try:
            for number, entry in enumerate(entries):
                await self._admit(entry, number)
                if number % 50 == 0:
                    await asyncio.sleep(0)
            await self._make_room(0)
        finally:
            self.waiting |= self._waited if self.stopped_by else set()
            self.abandon()
            await asyncio.gather(*self._open, return_exceptions=True)

    def report_waiting(self) -> None:
        for row in filter(None, map(self._ledger.store.row, sorted(self.waiting))):
            self._report(row)

    def stop(self, reason: SummarizerError) -> None:
        """Send nothing more. Replies on their way are still stored."""
        self.stopped_by = self.stopped_by or reason
        if self._session.connected:
            self._session.connected.gate.close(reason)

    def abandon(self) -> None:
        """After `stop`, wait no longer for replies or workers."""
        for task in self._open:
            task.cancel()

    async def _admit(self, entry: Entry, number: int) -> None:
        ledger = self._ledger
        row = ledger.store.row(entry.source)
        if row and row.run == ledger.run and entry.source not in self._waited:
            return  # Named twice, or settled in an earlier round.
        self._waited.discard(entry.source)
        if row and not entry.problem and ledger.is_settled(row, stamp=entry.stamp):
            return self._report(ledger.carry_over(row, entry))
        try:
            if entry.problem:
                raise entry.problem
            await self._make_room(self._room())
            if self.stopped_by and not row:
                raise self.stopped_by
            is_quick = entry.is_record or (entry.stamp_now and entry.size < _LOAD_IN_THREAD_BYTES)
            data = entry.load() if is_quick else await asyncio.to_thread(entry.load)
        except SummarizerError as error:
            self.has_news |= not isinstance(error, NotADocument | Postponed) and (
                isinstance(error, PassingError) or not row or row.error != str(error)
            )
            return self._report(ledger.turn_away(entry, row, error))
        sha256 = hashlib.sha256(data).hexdigest()
        if row and ledger.is_settled(row, sha256=sha256):
            return self._report(ledger.carry_over(row, entry))
        row = ledger.begin(entry, row, sha256)
        payload = work.Payload(data, entry.source, entry.name, entry.is_record)
        self._open[asyncio.create_task(self._summarize(row, payload, number))] = len(data)

    def _room(self) -> int:
        """Enough documents to keep every worker and every request slot busy, even if each is one request."""
        chat = self._session.connected
        return 3 * self._workers.count + (chat.gate.concurrency if chat else 0)

    async def _make_room(self, most_open: int) -> None:
        while True:
            for task in [task for task in self._open if task.done()]:
                del self._open[task]
                if not task.cancelled():
                    task.result()  # A full disk or a bug ends the run.
            is_heavy = len(self._open) >= self._workers.count and sum(self._open.values()) > _MOST_OPEN_BYTES
            if not self._open or (len(self._open) < most_open and not is_heavy):
                return
            # The room grows once the server is known, which no document's end announces.
            await asyncio.wait(self._open, timeout=0.1, return_when=asyncio.FIRST_COMPLETED)
            most_open = most_open and self._room()

    async def _summarize(self, row: Row, payload: work.Payload, priority: int) -> None:
        keys: set[str] = set()
        tree = None
        try:
            if self.stopped_by:
                raise type(self.stopped_by)(str(self.stopped_by))
            if self._session.endpoint:
                self._warm_up()
                budget = await self._session.budget()
                document, leaves = await self._workers.run(work.prepare, payload, budget)
                tree = Tree(leaves, budget)
                await self.grow(tree, row.source, priority, keys)
                usage = usage_of(tree.outcomes, self._session.wallet.price)
                model = self._session.settings.model
                rendered = await self._workers.run(work.finish, document, tree.branches, row.id, model, usage)
            else:
                rendered = await self._workers.run(
                    work.summarize_with_builtin, payload, self._settings, row.id
                )
        except InBatch as error:
            self._ledger.give_up(row, error, set())
            self.waiting.add(row.source)
        except asyncio.CancelledError:
            self._report(self._ledger.give_up(row, self.stopped_by or RunStopped("the run stopped"), set()))
            raise
        except SummarizerError as error:
            dead_ends = {request_key(self._session, each) for each in tree.dead_ends()} if tree else set()
            is_lasting = isinstance(error, DocumentError) and not isinstance(error, PassingError)
            row = self._ledger.give_up(row, error, dead_ends if is_lasting else set())
            self._report(row)
            self.has_news |= row.status == "failed"
            if not isinstance(error, DocumentError):
                self.stop(error)
            elif tree:
                self._stop_if_all_fail_alike(row)
        else:
            self._first_failures, self.has_news = None, True
            self._report(self._ledger.finish(row, rendered, keys))

    async def grow(self, tree: Tree, source: str, priority: int, keys: set[str]) -> None:
        """Grow a tree from stored replies, and from the model where there are none."""

        async def ask(key: str, request: Request) -> Outcome:
            if self._rounds:
                await self._rounds.divert(key, request)
            chat = await self._session.chat()
            if self.stopped_by:
                chat.gate.close(self.stopped_by)
            return await chat.complete(request, priority)

        async def reply(request: Request) -> Outcome:
            keys.add(key := request_key(self._session, request))
            return await self._ledger.replies.get_or_ask(key, source, lambda: ask(key, request))

        await grow(tree, reply, 2 * (self._session.settings.concurrency or 8))

    def _warm_up(self) -> None:
        """Workers load their vocabulary while we find out about the server."""
        for _ in range(0 if self._is_warm else self._workers.count):
            self._workers.submit(work.warm_up)
        self._is_warm = True
        self._session.start_connecting()

    def _stop_if_all_fail_alike(self, row: Row) -> None:
        if self._first_failures is None or row.failures > 1:
            return
        self._first_failures.append(row)
        causes = {re.sub(r"\w*\d\w*", "", each.error or "") for each in self._first_failures}
        if len(causes) == 1 and len(self._first_failures) >= _ALIKE_FAILURES_TO_STOP:
            self.stop(RunStopped(f"the first {_ALIKE_FAILURES_TO_STOP} documents all failed: {row.error}"))
            for each in self._first_failures:  # The fault is hardly theirs.
                self._ledger.store.save(each._replace(will_retry=True))
