"""Summarizing the documents of one run, which share the workers, the model and the stored replies."""

import asyncio
import re
from collections.abc import Callable

from jobs import work
from jobs.batch.book import InBatch
from jobs.batch.rounds import Rounds
from jobs.ledger import Ledger
from jobs.replies import request_key
from jobs.settings import Job
from jobs.store import Row
from jobs.workers import Workers
from summarizer.asking import Request
from summarizer.driver import grow
from summarizer.errors import (
    DocumentError,
    PassingError,
    RunStopped,
    SummarizerError,
)
from summarizer.models.session import Session, usage_of
from summarizer.replies import Outcome
from summarizer.tree import Tree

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
        self._settings = job.for_workers()
        self._rounds = rounds
        self._session = session
        self._ledger = ledger
        self._workers = workers
        self._report = report
        self._is_warm = False
        self._first_failures: list[Row] | None = []

    def room(self) -> tuple[int, int]:
        """How many documents keep the workers busy, and how many every request slot, even at one request each."""
        chat, workers = self._session.connected, self._workers.count
        return workers + 1, 3 * workers + (chat.gate.concurrency if chat else 0)

    def report(self, row: Row, is_news: bool = False) -> None:
        self.has_news |= is_news and row.status in ("done", "failed")
        self._report(row)

    def report_waiting(self) -> None:
        for row in filter(None, map(self._ledger.store.row, sorted(self.waiting))):
            self._report(row)

    def stop(self, reason: SummarizerError) -> None:
        """Send nothing more. Replies on their way are still stored."""
        self.stopped_by = self.stopped_by or reason
        if self._session.connected:
            self._session.connected.gate.close(reason)

    async def summarize(self, row: Row, payload: work.Payload, priority: int) -> None:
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
            self.report(row, is_news=True)
            if not isinstance(error, DocumentError):
                self.stop(error)
            elif tree:
                self._stop_if_all_fail_alike(row)
        else:
            self._first_failures = None
            self.report(await self._ledger.finish(row, rendered, keys), is_news=True)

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
