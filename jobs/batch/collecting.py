"""Taking in what batches have finished. Every run does, so that a live one never pays for the same again."""

import json
import logging
from collections import Counter
from dataclasses import replace
from typing import Any

from jobs.batch.book import Book, Submission
from jobs.ledger import Ledger
from summarizer.errors import RunStopped
from summarizer.models.batch_api import FINAL_STATUSES, BatchApi
from summarizer.models.chat import ChatModel
from summarizer.models.prices import BATCH_SHARE
from summarizer.models.session import Session
from summarizer.models.signals import Transient, dig, error_in, judge_error
from summarizer.replies import Outcome

log = logging.getLogger("summarizer")

# The most tokens that the server has been found to take in its queue.
ROOM = "batch_room_tokens"


class Collector:
    def __init__(self, session: Session, chat: ChatModel, api: BatchApi, ledger: Ledger) -> None:
        # Dollars held for this run's own batches, by tag; and how often each request came back unanswered.
        self.held: dict[str, float] = {}
        self.misses: Counter[str] = Counter()
        self._session = session
        self._chat = chat
        self._api = api
        self._ledger = ledger
        self._book = Book(ledger.store.db)

    async def collect(self, submission: Submission) -> bool:
        """Whether the batch is over. Each step may be cut off and done again."""
        if not submission.batch_id:
            if not (batch_id := submission.file_id and await self._api.find(submission.tag)):
                await self.discard(submission)
                return True
            submission = self._book.save(submission._replace(batch_id=batch_id))
        batch = await self._api.batch(submission.batch_id or "")
        if batch is None:
            log.warning(
                "the server no longer knows batch %s, so its requests are sent again", submission.batch_id
            )
        elif batch["status"] not in FINAL_STATUSES:
            return False
        files = [file for name in ("output_file_id", "error_file_id") if (file := dig(batch, name))]
        stop = await self._store_replies(submission, files, batch)
        self._book.release(submission)
        for file in (*files, submission.file_id):
            await self._api.delete(file or "")
        self._book.close(submission)
        if stop:
            raise stop
        return True

    async def discard(self, submission: Submission) -> None:
        """For one that never became a batch. Without its file, none can start late."""
        await (
            self._api.delete(submission.file_id)
            if submission.file_id
            else self._api.delete_upload(submission.tag)
        )
        self._session.wallet.settle(self.held.pop(submission.tag, 0), 0)
        self._book.close(submission)

    async def _store_replies(self, submission: Submission, files: list[str], batch: Any) -> RunStopped | None:
        unanswered, spent, stop = self._book.tokens_by_key(submission), 0.0, None
        for file in files if unanswered else ():
            for line in await self._api.lines(file):
                key, response = str(dig(line, "custom_id")), dig(line, "response")
                try:
                    if key in unanswered and (
                        outcome := self._outcome(response, unanswered[key], submission)
                    ):
                        self._ledger.replies.put(key, replace(outcome, in_batch=True))
                        spent += BATCH_SHARE * self._chat.dollars(outcome, response["body"])
                        del unanswered[key]
                except Transient as error:
                    log.debug("a line of batch %s failed: %s", submission.batch_id, error)
                except RunStopped as error:
                    stop = error
        # An earlier run's batch counted against that run's cap.
        self._session.wallet.settle(self.held.pop(submission.tag, spent), spent)
        if dig(batch, "status") == "failed" and unanswered:
            return self._judge_failure(submission, batch, unanswered)
        self.misses.update(unanswered.keys())
        if unanswered:
            log.info(
                "batch %s left %d requests unanswered; they go again", submission.batch_id, len(unanswered)
            )
        return stop

    def _outcome(self, response: Any, tokens: int, submission: Submission) -> Outcome | None:
        status, body = dig(response, "status_code"), dig(response, "body")
        if not isinstance(status, int):
            return None
        if not (error := error_in(status, body, "")):
            return self._chat.read(tokens, body)
        if status == 400 and self._chat.dialect.adapt(
            json.loads(submission.parameters), json.dumps(error[1])
        ):
            return None
        assert self._session.endpoint
        return judge_error(*error, {}, self._session.endpoint)

    def _judge_failure(
        self, submission: Submission, batch: Any, requests: dict[str, int]
    ) -> RunStopped | None:
        first = dig(batch, "errors", "data", 0)
        if dig(first, "code") != "token_limit_exceeded":
            assert self._session.endpoint
            reason = self._session.endpoint.redact(str(dig(first, "message")))
            return RunStopped(
                f"batch {submission.batch_id} failed ({reason}); mend that, or run without batch"
            )
        store, ahead = self._ledger.store, submission.tokens_ahead
        room = max(ahead, (ahead + submission.tokens) // 2)
        store.remember(ROOM, min(room, store.recall(ROOM) or room))
        log.info("the server's queue is full, so at most %s tokens go at a time", f"{store.recall(ROOM):,}")
        if len(requests) == 1 and not ahead:  # It cannot shrink, and nothing of ours is in the way.
            store.remember(ROOM, None)
            return RunStopped("the server's batch queue is full with other work; run again later")
        return None
