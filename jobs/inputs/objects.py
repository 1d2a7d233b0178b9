"""Objects, prefixes and globs in an object store."""

import glob
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any

from jobs.inputs.entry import Entry, unreadable
from jobs.inputs.files import STATE_FOLDER
from jobs.object_stores import StoredObject, described, objects_under, open_store

_BLOCK_BYTES = 8 * 2**20


def remote_entries(url: str, out: str) -> Iterator[Entry]:
    files, path = open_store(url)
    try:
        for name, found in _listing(files, path):
            source = files.unstrip_protocol(found.path)
            if not source.startswith(f"{out.rstrip('/')}/") and f"/{STATE_FOLDER}/" not in source:
                yield Entry(
                    source,
                    name,
                    source,
                    partial(_open, files, found),
                    found.size,
                    found.stamp,
                    is_remote=True,
                )
    except Exception as error:  # Each store's client has errors of its own.
        yield Entry(url, path.rpartition("/")[2], url, problem=unreadable(error))


def _listing(files: Any, path: str) -> Iterator[tuple[str, StoredObject]]:
    from fsspec.utils import glob_translate

    with suppress(FileNotFoundError):
        if not re.search(r"[*?]", path) and (info := files.info(path))["type"] == "file":
            yield path.rpartition("/")[2], described(info)
            return
    is_glob = glob.has_magic(path) and not files.isdir(path)
    folder = re.split(r"[*?[]", path)[0].rpartition("/")[0] if is_glob else path
    pattern = re.compile(glob_translate(path) if is_glob else "")
    for found in objects_under(files, folder):
        if pattern.match(found.path):
            yield found.path.removeprefix(folder).lstrip("/"), found


def _open(files: Any, found: StoredObject) -> IO[bytes]:
    """A large archive is read a block at a time."""
    if found.size <= _BLOCK_BYTES:
        return io.BytesIO(files.cat_file(found.path))
    stream: IO[bytes] = files.open(found.path, "rb", block_size=_BLOCK_BYTES)
    return stream
