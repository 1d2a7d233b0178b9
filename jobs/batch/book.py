"""The record of what waits for a batch and what is in one. A batch is on record before the server hears of it."""

import json
import sqlite3
import uuid
from collections.abc import Iterator
from typing import Any, NamedTuple

from summarizer.errors import Postponed

# The API's limits are 50,000 requests and 200 MB; a smaller file is easier on memory.
MAX_REQUESTS = 50_000
MAX_BYTES = 100 * 10**6


class InBatch(Postponed):
    """The reply will come with a batch."""


class Submission(NamedTuple):
    tag: str
    server: str
    # JSON: what its requests held beside their messages.
    parameters: str
    tokens: int
    # Those of our other batches that were out when this one went.
    tokens_ahead: int
    file_id: str | None = None
    batch_id: str | None = None


class Queued(NamedTuple):
    key: str
    body: str
    tokens: int
    dollars: float


class Book:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def is_out(self, key: str) -> bool:
        query = "SELECT 1 FROM batch_requests WHERE key = ? AND tag IS NOT NULL"
        return self._db.execute(query, (key,)).fetchone() is not None

    def count_out(self) -> tuple[int, int]:
        """Batches and requests."""
        batches, requests = self._db.execute(
            "SELECT count(DISTINCT tag), count(tag) FROM batch_requests"
        ).fetchone()
        return batches, requests

    def enqueue(self, key: str, body: dict[str, Any], tokens: int, dollars: float) -> None:
        values = key, json.dumps(body), tokens, dollars
        self._db.execute("INSERT OR IGNORE INTO batch_requests VALUES (?, ?, ?, ?, NULL)", values)

    def queued(self) -> Iterator[Queued]:
        query = "SELECT key, body, tokens, dollars FROM batch_requests WHERE tag IS NULL ORDER BY rowid"
        return (Queued(*row) for row in self._db.execute(query))

    def clear_queue(self) -> None:
        """Each pass over the documents queues again whatever is still needed."""
        self._db.execute("DELETE FROM batch_requests WHERE tag IS NULL")

    def open(self, server: str, requests: list[Queued], tokens_ahead: int) -> Submission:
        parameters = json.dumps(json.loads(requests[0].body) | {"messages": None})
        submission = Submission(
            uuid.uuid4().hex, server, parameters, sum(r.tokens for r in requests), tokens_ahead
        )
        query = "UPDATE batch_requests SET tag = ?, body = '' WHERE key = ?"
        self._db.executemany(query, ((submission.tag, request.key) for request in requests))
        return self.save(submission)

    def save(self, submission: Submission) -> Submission:
        self._db.execute("REPLACE INTO batches VALUES (?, ?, ?, ?, ?, ?, ?)", submission)
        self._db.commit()
        return submission

    def submissions(self, server: str) -> list[Submission]:
        return [
            Submission(*row) for row in self._db.execute("SELECT * FROM batches WHERE server = ?", (server,))
        ]

    def tokens_by_key(self, submission: Submission) -> dict[str, int]:
        return dict(
            self._db.execute("SELECT key, tokens FROM batch_requests WHERE tag = ?", (submission.tag,))
        )

    def release(self, submission: Submission) -> None:
        """Its requests may be asked again, if they got no reply."""
        self._db.execute("DELETE FROM batch_requests WHERE tag = ?", (submission.tag,))
        self._db.commit()

    def close(self, submission: Submission) -> None:
        self._db.execute("DELETE FROM batches WHERE tag = ?", (submission.tag,))
        self.release(submission)
