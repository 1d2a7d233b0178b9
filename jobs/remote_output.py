"""An output folder in an object store, where an object appears whole by itself."""

import os
import sqlite3
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from jobs.object_stores import objects_under, open_store
from jobs.output import Output
from summarizer.errors import RunStopped


class RemoteOutput(Output):
    is_remote = True

    def __init__(self, out: str) -> None:
        self._root = out.rstrip("/")
        self._files, self._folder = open_store(out)
        self._lock = threading.Lock()

    def locate(self, path: str) -> str:
        return f"{self._root}/{path}"

    def exists(self, path: str) -> bool:
        return bool(self._query("SELECT 1 FROM paths WHERE path = ?", path))

    is_filled = exists

    def can_hold_files(self, folder: str) -> bool:
        return not self.exists(folder)

    def read(self, path: str) -> bytes:
        with self._reaching():
            return bytes(self._files.cat_file(f"{self._folder}/{path}"))

    def write(self, path: str, parts: Iterable[bytes]) -> None:
        # By way of a file, as the index may be large; its extension tells the store the content's type.
        with tempfile.TemporaryDirectory() as folder:
            with open(spool := os.path.join(folder, f"file{os.path.splitext(path)[1]}"), "wb") as file:
                file.writelines(parts)
            with self._reaching(missing_is_fine=False):
                self._files.put_file(spool, self._ready(path))
        self._query("REPLACE INTO paths VALUES (?)", path)

    def move(self, path: str, target: str) -> None:
        if self.exists(path):
            self.write(target, [self.read(path)])
            self.remove(path)

    def remove(self, path: str) -> None:
        with self._reaching():
            self._files.rm_file(f"{self._folder}/{path}")
        self._query("DELETE FROM paths WHERE path = ?", path)

    def _ready(self, path: str) -> str:
        full = f"{self._folder}/{path}"
        if "s3" not in self._files.protocol:  # There a folder needs no making, and this would make a bucket.
            self._files.makedirs(full.rpartition("/")[0], exist_ok=True)
        return full

    def _query(self, query: str, path: str) -> object:
        with self._lock:
            return self._listing.execute(query, (path,)).fetchone()

    @cached_property
    def _listing(self) -> sqlite3.Connection:
        """One listing, kept in a temporary database, in place of four requests a document."""
        listing = sqlite3.connect("", check_same_thread=False)
        listing.execute("CREATE TABLE paths (path TEXT PRIMARY KEY) WITHOUT ROWID")
        with suppress(FileNotFoundError), self._reaching():
            paths = (
                (each.path[len(self._folder) + 1 :],) for each in objects_under(self._files, self._folder)
            )
            listing.executemany("REPLACE INTO paths VALUES (?)", paths)
        return listing

    @contextmanager
    def _reaching(self, missing_is_fine: bool = True) -> Iterator[None]:
        """Each store's client has errors of its own, and all of them stop the run."""
        try:
            yield
        except Exception as error:
            if missing_is_fine and isinstance(error, FileNotFoundError):
                raise
            raise RunStopped(
                f"cannot use {self._root} ({error}); check the bucket and the credentials"
            ) from None
