"""Stored replies: whatever was asked once is never paid for again."""

import asyncio
import sqlite3
import time
from collections.abc import Awaitable, Callable, Iterable

from jobs.keys import key_of
from summarizer.asking import Request
from summarizer.models.session import Session
from summarizer.replies import Kind, Outcome

KEEP_UNUSED_DAYS = 30


def request_key(session: Session, request: Request) -> str:
    """What was asked, of whom. A server's own spelling of the parameters is left out."""
    settings, server = session.settings, session.endpoint and session.endpoint.url
    asked = [server, settings.model, request.messages, request.max_tokens, settings.extra_body]
    return key_of(*asked)


class Replies:
    """Bad outcomes are stored too, as what they are, so that a resume takes the same path for free."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._opened_at = time.time()
        self._in_flight: dict[str, asyncio.Task[Outcome]] = {}

    def get(self, key: str) -> Outcome | None:
        query = "SELECT kind, text, input_tokens, output_tokens, in_batch FROM replies WHERE key = ?"
        found = self._db.execute(query, (key,)).fetchone()
        return Outcome(Kind(found[0]), *found[1:]) if found else None

    def put(self, key: str, outcome: Outcome) -> None:
        values = (
            key,
            outcome.kind,
            outcome.text,
            outcome.input_tokens,
            outcome.output_tokens,
            outcome.in_batch,
        )
        self._db.execute("REPLACE INTO replies VALUES (?, ?, ?, ?, ?, ?, ?)", (*values, time.time()))
        self._db.commit()

    async def get_or_ask(self, key: str, source: str, ask: Callable[[], Awaitable[Outcome]]) -> Outcome:
        """Documents that need the same reply at the same time share one request."""

        async def ask_and_store() -> Outcome:
            try:
                self.put(key, outcome := await ask())
                return outcome
            finally:
                del self._in_flight[key]

        self._db.execute("INSERT OR IGNORE INTO uses VALUES (?, ?)", (source, key))
        if stored := self.get(key):
            return stored
        if key not in self._in_flight:
            self._in_flight[key] = asyncio.create_task(ask_and_store())
        return await self._in_flight[key]

    def forget(self, keys: Iterable[str], stored_before: float | None = None) -> None:
        """So that they are asked again. By default, what this very run got for a twin document is kept."""
        query = "DELETE FROM replies WHERE key = ? AND used_at < ?"
        self._db.executemany(query, ((key, stored_before or self._opened_at) for key in keys))

    def keep_only(self, source: str, keys: set[str]) -> None:
        """The document no longer uses its other replies; their days unused count from now."""
        used = {key for (key,) in self._db.execute("SELECT key FROM uses WHERE source = ?", (source,))}
        for key in used - keys:
            self._db.execute("DELETE FROM uses WHERE source = ? AND key = ?", (source, key))
            self._db.execute("UPDATE replies SET used_at = ? WHERE key = ?", (time.time(), key))

    def prune(self, now: float) -> int:
        query = "DELETE FROM replies WHERE used_at < ? AND key NOT IN (SELECT key FROM uses)"
        removed = self._db.execute(query, (now - KEEP_UNUSED_DAYS * 86400,)).rowcount
        self._db.execute("DELETE FROM search_cache WHERE used_at < ?", (now - KEEP_UNUSED_DAYS * 86400,))
        self._db.commit()
        self._db.execute("VACUUM")
        return removed
