"""One thing found among the inputs: a file, a member of an archive or a record."""

import io
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import IO

from summarizer.errors import DocumentError, PassingError, Postponed
from summarizer.readers import MAX_FILE_BYTES, check_size


@dataclass(frozen=True)
class Entry:
    """`open` works only until the next entry is asked for, as archives are read in one pass."""

    source: str  # Unique, and the same in every run.
    name: str  # The path below the input, from which the id is made.
    origin: str  # The file that holds it.
    open: Callable[[], IO[bytes]] = io.BytesIO
    size: int = 0
    # Changes whenever the content may have. Without one, the content is hashed.
    stamp: str | None = None
    stamp_now: Callable[[], str] | None = None
    is_record: bool = False
    # An object of its own in a store, whose `open` works at any time.
    is_remote: bool = False
    problem: DocumentError | None = None

    def load(self) -> bytes:
        check_size(self.size)
        try:
            before = self.stamp_now and self.stamp_now()
            with self.open() as stream:
                data = b"".join(_blocks(stream))
            if self.stamp_now and self.stamp_now() != before:
                raise Postponed("it changed while it was read; the next run takes it")
        except (DocumentError, Postponed):
            raise
        except Exception as error:  # Each decompressor and file system has errors of its own.
            raise unreadable(error) from None
        return data

    def inner(self, separator: str, name: str, **fields: object) -> "Entry":
        name = presentable(name)
        entry = Entry(f"{self.source}{separator}{name}", f"{self.name}/{name}", self.origin)
        return replace(entry, **fields)  # type: ignore[arg-type]

    def with_problem(self, problem: DocumentError) -> "Entry":
        return replace(self, problem=problem)


def _blocks(stream: IO[bytes]) -> list[bytes]:
    """A stated size may be false, so the limit is also held while reading."""
    blocks, size = [], 0
    while size <= MAX_FILE_BYTES and (block := stream.read(2**20)):
        blocks.append(block)
        size += len(block)
    check_size(size)
    return blocks


def unreadable(error: Exception) -> DocumentError:
    if isinstance(error, FileNotFoundError):
        return PassingError("there is no such file or folder; check the path")
    reason = getattr(error, "strerror", None) or str(error).partition("\n")[0] or "no data"
    return PassingError(f"it cannot be read: {reason}")


def presentable(name: str) -> str:
    """File names need not be valid Unicode, but what we store and print must be."""
    try:
        return os.fsencode(name).decode(errors="backslashreplace")
    except UnicodeEncodeError:
        return name.encode(errors="backslashreplace").decode()
