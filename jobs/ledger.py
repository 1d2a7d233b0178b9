"""Deciding which documents need work, and recording what became of them."""

import asyncio
import os
from importlib.metadata import version

from jobs.ids import Ids, safe_name
from jobs.inputs.entry import Entry
from jobs.keys import key_of
from jobs.object_stores import is_url
from jobs.output import Output
from jobs.replies import Replies
from jobs.store import Row, Status, Store
from jobs.work import Rendered
from summarizer.errors import DocumentError, EmptyReply, NotADocument, PassingError, SummarizerError
from summarizer.models.session import Session
from summarizer.readers import readers_version

_SHAPING = {"model", "context_tokens", "output_tokens", "chunk_tokens", "strategy", "words", "language"}
# A reply that was empty in this many runs is no longer paid for unasked.
_RUNS_FOR_EMPTY_REPLIES = 3


def recipe_of(session: Session) -> str:
    """Everything but a document's bytes that can change its result."""
    settings = session.settings.model_dump(include={*_SHAPING, "instructions", "extra_body"})
    cutting = session.settings.cutting().model_dump() if session.settings.strategy == "semantic" else None
    server = session.endpoint and session.endpoint.url
    return key_of(settings, cutting, server, version("summarizer"), readers_version(), length=20)


class Ledger:
    def __init__(self, store: Store, output: Output, recipe: str, retry_failed: bool, run: int = 0) -> None:
        self.store = store
        self.replies = Replies(store.db)
        self.run = run
        self._output = output
        self._ids = Ids(store.db, output)
        self.recipe = recipe
        self._retry_failed = retry_failed

    def is_settled(self, row: Row | None, stamp: str | None = None, sha256: str | None = None) -> bool:
        """Whether the stored status still holds, going by the stamp or, once the bytes are read, their hash."""
        if not row or row.recipe != self.recipe:
            return False
        if not ((stamp and stamp == row.stamp) or (sha256 and sha256 == row.sha256)):
            return False
        return self.stands(row)

    def stands(self, row: Row) -> bool:
        """Whether nothing is left to do for it, as long as its bytes are the same."""
        if row.is_current:
            return self._output.has_result(row.id)
        return row.status == "skipped" or (row.status == "failed" and not self.asks_again(row))

    def asks_again(self, row: Row) -> bool:
        return row.will_retry or self._retry_failed

    def carry_over(self, row: Row, entry: Entry | None = None) -> Row:
        status: Status = "unchanged" if row.status == "done" else row.status
        return self._save(
            row._replace(run=self.run, status=status, stamp=entry.stamp if entry else row.stamp)
        )

    def begin(self, entry: Entry, row: Row | None, sha256: str) -> Row:
        row = (
            row or self._moved_here(entry, sha256) or Row(entry.source, "", entry.origin, self.run, "pending")
        )
        if row.sha256 != sha256:
            row = self._retired(row)
        if self.asks_again(row):
            self.replies.forget(row.dead_ends.split())
        return self._save(
            row._replace(
                id=self._ids.claim(entry.source, entry.name),
                run=self.run,
                status="pending",
                stamp=entry.stamp,
                sha256=sha256,
                recipe=self.recipe,
                error=None,
                failures=row.failures if (row.sha256, row.recipe) == (sha256, self.recipe) else 0,
                dead_ends="",
            )
        )

    async def finish(self, row: Row, rendered: Rendered, keys: set[str]) -> Row:
        self.store.db.commit()  # The id is on record before any file bears it.
        if self._output.is_remote:
            await asyncio.to_thread(self._output.write_result, row.id, rendered.files)
        else:
            self._output.write_result(row.id, rendered.files)
        self.replies.keep_only(row.source, keys)
        row = self._save(row._replace(status="done", failures=0, brief=rendered.brief))
        self.store.db.commit()
        return row

    def give_up(self, row: Row, error: SummarizerError, dead_ends: set[str]) -> Row:
        row = row._replace(error=str(error))
        if not isinstance(error, DocumentError):
            return self._save(row._replace(status="pending"))
        failures = row.failures + 1
        again = isinstance(error, PassingError) or (
            isinstance(error, EmptyReply) and failures < _RUNS_FOR_EMPTY_REPLIES
        )
        status: Status = "skipped" if isinstance(error, NotADocument) else "failed"
        row = row._replace(status=status, failures=failures, will_retry=again, dead_ends=" ".join(dead_ends))
        return self._save(self._retired(row))

    def turn_away(self, entry: Entry, row: Row | None, error: SummarizerError) -> Row:
        """For an entry whose bytes could not be had."""
        blank = Row(entry.source, row.id if row else safe_name(entry.name), entry.origin, self.run, "failed")
        if row and row.brief and _is_gone(entry.origin):
            return blank._replace(error=str(error))  # Its result outlives it, like that of any deleted file.
        return self.give_up(blank._replace(brief=row and row.brief), error, set())

    def forget_stale_trouble(self) -> None:
        """After a whole pass: drop failures of what is gone, such as a mistyped path or a mended line."""
        touched = "origin IN (SELECT origin FROM documents WHERE run = ?)"
        unseen = "run != ? AND brief IS NULL"
        stale = [row.source for row in self.store.rows(f"{unseen} AND {touched}", self.run, self.run)]
        stale += (row.source for row in self.store.rows(unseen, self.run) if _is_past(row))
        for source in stale:
            self.replies.keep_only(source, set())
            self.store.remove(source)

    def _moved_here(self, entry: Entry, sha256: str) -> Row | None:
        """When a whole folder moves, its documents keep their ids."""
        holder = self._ids.holder(entry.name)
        old = self.store.row(holder) if holder and not self._ids.known(entry.source) else None
        if not old or old.sha256 != sha256 or not _is_gone(old.origin):
            return None
        self._ids.hand_over(old.source, entry.source)
        self.replies.keep_only(old.source, set())
        self.store.remove(old.source)
        return old._replace(source=entry.source, origin=entry.origin)

    def _retired(self, row: Row) -> Row:
        if row.brief:
            self._output.retire(row.id)
        return row._replace(brief=None)

    def _save(self, row: Row) -> Row:
        self.store.save(row)
        return row


def _is_gone(origin: str) -> bool:
    return not is_url(origin) and not os.path.lexists(origin)


def _is_past(row: Row) -> bool:
    """A folder or a prefix that was once missing or empty has no file behind its failure."""
    return _is_gone(row.origin) or os.path.isdir(row.origin) or (is_url(row.origin) and row.sha256 is None)
