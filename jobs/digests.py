"""Choosing a run's documents for a digest, and keeping each digest under its date."""

import hashlib
import json
import math
from collections.abc import Sequence
from datetime import datetime
from itertools import count
from urllib.parse import quote

from jobs import work
from jobs.keys import key_of
from jobs.ledger import Ledger
from jobs.output import Output
from jobs.replies import request_key
from jobs.runner import Runner
from jobs.store import Row
from jobs.workers import Workers
from summarizer.digest import Report, builtin_digest, digest_leaves
from summarizer.errors import DocumentError
from summarizer.models.session import Session, usage_of
from summarizer.result import Result
from summarizer.tree import Tree

FOLDER = "digests"
# Stands for the digest in the table of who uses which reply.
_USER = "(digest)"


class Digests:
    def __init__(self, session: Session, ledger: Ledger, output: Output, only_new: bool) -> None:
        self._session = session
        self._ledger = ledger
        self._db = ledger.store.db
        self._output = output
        self._only_new = only_new

    async def make(self, runner: Runner, workers: Workers, now: datetime) -> str | None:
        """The path of the digest below the output folder; None if it would hold no document."""
        rows = self._chosen()
        if not rows:
            return None
        troubled = self._ledger.store.rows("run = ? AND status IN ('failed', 'pending')", self._ledger.run)
        left_out = [f"left out ({row.status}): {row.id}: {row.error}" for row in troubled]
        key = key_of([(row.id, row.sha256, row.recipe) for row in rows], left_out, length=64)
        known = self._db.execute("SELECT path FROM digests WHERE key = ?", (key,)).fetchone()
        if known and not self._only_new and self._output.exists(known[0]):
            return str(known[0])
        reports = [self._report(row) for row in {row.sha256: row for row in reversed(rows)}.values()][::-1]
        budget, keys = await self._session.budget(), set[str]()
        if self._session.endpoint:
            tree = Tree(digest_leaves(reports, with_titles=True), budget, is_digest=True)
            try:
                await runner.grow(tree, _USER, 0, keys)
            except DocumentError:  # The next run asks again, or there would be no digest for good.
                self._ledger.replies.forget(
                    (request_key(self._session, each) for each in tree.dead_ends()), math.inf
                )
                raise
            branches, usage = tree.branches, usage_of(tree.outcomes, self._session.wallet.price)
        else:
            branches, usage = await workers.run(builtin_digest, reports, budget), usage_of([], None)
        pages = [f"../../{quote(report.info.id)}.html" for report in reports]
        title = f"Digest of {now:%Y-%m-%d}"
        arguments = reports, branches, left_out, self._session.settings.model, usage, title, pages
        path = self._write(await workers.run(work.finish_digest, *arguments), now)
        self._record(key, path, rows)
        self._ledger.replies.keep_only(_USER, keys)
        self._db.commit()
        return path

    def _chosen(self) -> list[Row]:
        """By content, so that a renamed file or a copy is nothing new."""
        where = "run = ? AND status IN ('done', 'unchanged')"
        where += " AND sha256 NOT IN (SELECT sha256 FROM digested)" * self._only_new
        return list(self._ledger.store.rows(where, self._ledger.run))

    def _report(self, row: Row) -> Report:
        result = Result.model_validate_json(self._output.read(f"{row.id}.json"))
        text = self._output.read(f"{row.id}.txt")
        # Digests share one copy of each version of a text, which outlives changes to the document.
        name = f"texts/{hashlib.sha256(text).hexdigest()[:32]}.txt"
        if not self._output.exists(f"{FOLDER}/{name}"):
            self._output.write(f"{FOLDER}/{name}", [text])
        info = result.documents[0].model_copy(update={"text_file": f"../{name}"})
        return Report(info, result.nodes[-1], json.loads(row.brief or "{}").get("title"), result.warnings)

    def _write(self, files: dict[str, bytes], now: datetime) -> str:
        names = (f"{FOLDER}/{now:%Y-%m-%d}{f'-{number}' * (number > 1)}/digest" for number in count(1))
        stem = next(name for name in names if not self._output.exists(f"{name}.json"))
        for extension, content in files.items():
            self._output.write(stem + extension, [content])
        return f"{stem}.json"

    def _record(self, key: str, path: str, rows: Sequence[Row]) -> None:
        self._db.execute("REPLACE INTO digests (key, path) VALUES (?, ?)", (key, path))
        self._db.executemany(
            "REPLACE INTO digested VALUES (?, ?)", [(row.source, row.sha256) for row in rows]
        )
