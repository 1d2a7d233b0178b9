"""The job database: what became of each document, and of each run.

A document is marked done only after its files are written, so repeating a command always finishes it.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from filelock import FileLock, Timeout

from jobs.exits import Locked
from jobs.migrations import migrate
from summarizer.errors import RunStopped

Status = Literal["done", "unchanged", "failed", "skipped", "pending"]


class Row(NamedTuple):
    source: str
    id: str
    origin: str
    run: int
    status: Status
    error: str | None = None
    stamp: str | None = None
    sha256: str | None = None
    # The settings and readers that the status holds for.
    recipe: str | None = None
    # Runs in a row that ended in this error, and whether the next one tries again unasked.
    failures: int = 0
    will_retry: bool = True
    # The keys of the bad replies behind a failure, separated by spaces.
    dead_ends: str = ""
    # JSON: what the index and summaries.jsonl show of the result. Set exactly while its files are in place.
    brief: str | None = None

    @property
    def is_current(self) -> bool:
        return self.status in ("done", "unchanged")


@dataclass
class RunState:
    started_at: float
    model: str
    ended_at: float | None = None
    exit_code: int | None = None
    note: str | None = None
    total: int | None = None
    counts: Counter[str] = field(default_factory=Counter)
    requests: int = 0
    cost: float | None = None
    digest: str | None = None


class Store:
    def __init__(self, folder: Path, create: bool = True) -> None:
        """Without `create`, a database that does not exist reads as an empty one and nothing is written."""
        self.path = folder / "jobs.sqlite3"
        try:
            self.db = sqlite3.connect(self.path if create or self.path.exists() else ":memory:", timeout=30)
            self.db.execute("PRAGMA journal_mode = WAL")
            self.db.execute("PRAGMA synchronous = NORMAL")
            migrate(self.db)
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError as error:
            raise RunStopped(f"{self.path} is damaged ({error}); move it away to start afresh") from None

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    def row(self, source: str) -> Row | None:
        found = self.db.execute("SELECT * FROM documents WHERE source = ?", (source,)).fetchone()
        return Row(*found) if found else None

    def rows(self, where: str = "1", *values: object) -> Iterator[Row]:
        """Failures first, then by id."""
        order = "instr('failed pending done skipped', replace(status, 'unchanged', 'done')), id"
        # Sorting keys alone keeps the summaries out of the sorter.
        for (source,) in self.db.execute(
            f"SELECT source FROM documents WHERE {where} ORDER BY {order}", values
        ):
            if row := self.row(source):
                yield row

    def save(self, row: Row) -> None:
        self.db.execute(f"REPLACE INTO documents VALUES ({', '.join('?' * len(row))})", row)

    def remove(self, source: str) -> None:
        self.db.execute("DELETE FROM documents WHERE source = ?", (source,))

    def save_run(self, state: RunState, number: int | None = None) -> int:
        cursor = self.db.execute("REPLACE INTO runs VALUES (?, ?)", (number, json.dumps(vars(state))))
        self.db.commit()
        return cursor.lastrowid or 0

    def remember(self, name: str, value: object) -> None:
        self.db.execute("REPLACE INTO notes VALUES (?, ?)", (name, json.dumps(value)))
        self.db.commit()

    def recall(self, name: str) -> Any:
        found = self.db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return json.loads(found[0]) if found else None

    def last_run(self) -> RunState | None:
        found = self.db.execute("SELECT state FROM runs ORDER BY number DESC LIMIT 1").fetchone()
        return RunState(**json.loads(found[0])) if found else None


@contextmanager
def locked(folder: Path, wait_seconds: float = 0.5, name: str = "run") -> Iterator[None]:
    """The operating system holds the lock, so it ends with the process. The wait outlasts a look by `status`."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / f"{name}.lock").acquire(wait_seconds)
    except Timeout:
        raise Locked(f"another {name} holds the lock in {folder}; `summarizer status` shows it") from None
    with lock:
        yield


def is_locked(folder: Path, name: str = "run") -> bool:
    try:
        with locked(folder, 0, name):
            return False
    except Locked:
        return True
