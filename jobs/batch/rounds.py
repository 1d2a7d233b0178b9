"""One run's rounds: collect, let the documents ask, submit, wait."""

import asyncio
import json
import logging
import time

from jobs.batch.book import MAX_BYTES, MAX_REQUESTS, Book, InBatch, Queued
from jobs.batch.collecting import ROOM, Collector
from jobs.ledger import Ledger
from jobs.settings import Job
from summarizer.asking import Request
from summarizer.errors import PassingError, RunStopped
from summarizer.models.batch_api import BatchApi, NoBatchApi
from summarizer.models.prices import BATCH_SHARE
from summarizer.models.session import Session
from summarizer.models.signals import Transient
from summarizer.render.phrases import plural

log = logging.getLogger("summarizer")

_MOST_MISSES = 4
_MOST_LOST_CALLS = 4
_LINE = '{{"custom_id": {key}, "method": "POST", "url": "/v1/chat/completions", "body": {body}}}\n'


class Rounds:
    def __init__(self, job: Job, session: Session, ledger: Ledger) -> None:
        assert session.endpoint
        self._job = job
        self._session = session
        self._ledger = ledger
        self._server = session.endpoint.url
        self._book = Book(ledger.store.db)
        self._connection: tuple[BatchApi, Collector] | None = None
        self._lost_calls = 0

    async def collect(self) -> None:
        self._book.clear_queue()
        for submission in self._book.submissions(self._server):
            await (await self._connect())[1].collect(submission)

    async def divert(self, key: str, request: Request) -> None:
        """Raises InBatch, unless the request is to go live."""
        if self._job.batch and not self._book.is_out(key):
            chat, (_, collector) = await self._session.chat(), await self._connect()
            if collector.misses[key] >= _MOST_MISSES:
                raise PassingError(f"a request came back unanswered from {_MOST_MISSES} batches; run again")
            dollars = BATCH_SHARE * chat.most_dollars(request)
            self._book.enqueue(key, chat.dialect.body(request), request.input_tokens, dollars)
        if self._job.batch or self._book.is_out(key):
            raise InBatch("it waits for a batch")

    async def advance(self) -> None:
        """Submit what is queued, and return when replies are in. Raises Postponed if this run is not to wait."""
        while requests := self._next_batch():
            await self._submit(requests)
        batches, requests_out = self._book.count_out()
        if not self._book.submissions(self._server):
            if next(self._book.queued(), None):
                raise self._session.wallet.refusal()
            return
        waiting = f"{plural(requests_out, 'request')} out in {batches} batch{'es' * (batches != 1)}"
        if not (self._job.batch and self._job.wait):
            raise InBatch(waiting)
        log.info("%s; waiting, which can take up to a day", waiting)
        started_at = time.monotonic()
        while self._book.submissions(self._server):
            await asyncio.sleep(min(60, 0.2 + (time.monotonic() - started_at) / 10))
            await self.collect()

    def finish(self) -> None:
        """The queue's room is learned anew for the next load, as it may have been others who filled it."""
        if not self._book.submissions(self._server):
            self._ledger.store.remember(ROOM, None)

    def _tokens_out(self) -> int:
        return sum(each.tokens for each in self._book.submissions(self._server))

    def _next_batch(self) -> list[Queued]:
        """As much of the queue as the limits and the cost cap allow. Its dollars are held."""
        ahead = self._tokens_out()
        tokens, room = ahead, self._ledger.store.recall(ROOM) or float("inf")
        requests: list[Queued] = []
        size = 0
        for request in self._book.queued():
            tokens, size = tokens + request.tokens, size + len(request.body) + 2 * len(_LINE)
            is_full = len(requests) == MAX_REQUESTS or size > MAX_BYTES or tokens > room
            if (is_full and (requests or (ahead and tokens > room))) or not self._session.wallet.hold(
                request.dollars
            ):
                break
            requests.append(request)
        return requests

    async def _submit(self, requests: list[Queued]) -> None:
        api, collector = await self._connect()
        lines = b"".join(_LINE.format(key=json.dumps(each.key), body=each.body).encode() for each in requests)
        submission = self._book.open(self._server, requests, self._tokens_out())
        collector.held[submission.tag] = sum(each.dollars for each in requests)
        try:
            submission = self._book.save(submission._replace(file_id=await api.upload(submission.tag, lines)))
            self._book.save(
                submission._replace(batch_id=await api.create(submission.tag, submission.file_id or ""))
            )
        except NoBatchApi:
            await collector.discard(submission)
            raise
        except Transient as error:
            self._lost_calls += 1
            await asyncio.sleep(
                error.wait or 2**self._lost_calls / 2
            )  # Time for a batch to show, if there is one.
            await collector.collect(submission)
            if self._lost_calls >= _MOST_LOST_CALLS:
                raise RunStopped(
                    f"submitting a batch failed {self._lost_calls} times ({error}); run again"
                ) from None
            if self._book.is_out(requests[0].key) or self._ledger.replies.get(requests[0].key):
                self._session.wallet.requests += len(requests)
                return
            for each in requests:
                self._book.enqueue(each.key, json.loads(each.body), each.tokens, each.dollars)
        else:
            self._lost_calls = 0
            self._session.wallet.requests += len(requests)

    async def _connect(self) -> tuple[BatchApi, Collector]:
        chat = await self._session.chat()
        if not self._connection:
            api = BatchApi(chat.transport, self._job)
            self._connection = api, Collector(self._session, chat, api, self._ledger)
        return self._connection
