"""Files, folders and globs on this machine."""

import glob
import io
import os
import stat
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path

from jobs.inputs.entry import Entry, presentable, unreadable
from summarizer.errors import NotADocument

STATE_FOLDER = ".summarizer"
# Within a timestamp's coarsest tick, a file could change again and keep its stamp.
_SETTLE_NANOSECONDS = 2 * 10**9

# Given a folder's path below the input, says whether to go in.
Descend = Callable[[str], bool]


def local_entries(pattern: str, out: str, descend: Descend) -> Iterator[Entry]:
    walker = _Walker(os.path.realpath(out), descend)
    if os.path.isdir(pattern):
        yield from walker.visit(os.path.realpath(pattern), "")
    elif os.path.lexists(pattern) or not glob.has_magic(pattern):
        yield from walker.visit(os.path.realpath(pattern), os.path.basename(os.path.normpath(pattern)))
    else:
        parts = Path(pattern).parts
        # A real folder may have brackets in its name.
        fixed = takewhile(lambda n: os.path.isdir(Path(*parts[: n + 1])), range(len(parts) - 1))
        root = Path(*parts[: len(list(fixed))])
        for match in sorted(root.glob(str(Path(pattern).relative_to(root)))):
            yield from walker.visit(os.path.realpath(match), match.relative_to(root).as_posix())


class _Walker:
    def __init__(self, out: str, descend: Descend) -> None:
        self._out = out
        self._descend = descend
        self._folders: set[str] = set()

    def visit(self, path: str, name: str) -> Iterator[Entry]:
        """`path` has no links in it, so a file has one source and a loop of links ends."""
        if (path + os.sep).startswith(self._out + os.sep) or path in self._folders:
            return
        source = presentable(path)
        entry = Entry(source, presentable(name or os.path.basename(path)), source)
        try:
            status = os.stat(path)
            if stat.S_ISDIR(status.st_mode):
                yield from self._folder(path, name, entry)
            elif stat.S_ISREG(status.st_mode):
                settled = time.time_ns() - status.st_ctime_ns > _SETTLE_NANOSECONDS
                stamp = _stamp(status) if settled else None
                opener, stamp_now = partial(io.FileIO, path), lambda: _stamp(os.stat(path))
                yield Entry(source, entry.name, source, opener, status.st_size, stamp, stamp_now)
            else:
                yield entry.with_problem(NotADocument("it is not a regular file; give a stream as -"))
        except OSError as error:
            is_loop = os.path.islink(path)
            yield entry.with_problem(NotADocument("it is a loop of links") if is_loop else unreadable(error))

    def _folder(self, path: str, name: str, entry: Entry) -> Iterator[Entry]:
        self._folders.add(path)
        if name and not self._descend(name):
            yield entry.with_problem(NotADocument("it is a hidden folder"))
            return
        with os.scandir(path) as listing:
            children = sorted((child.name, child.is_symlink()) for child in listing)
        if name and (STATE_FOLDER, False) in children:
            yield entry.with_problem(NotADocument("it holds the results of another job"))
            return
        for child, is_link in children:
            child_path, child_name = os.path.join(path, child), f"{name}/{child}" if name else child
            target = os.path.realpath(child_path) if is_link else child_path
            if is_link and not os.path.lexists(target):
                link = presentable(child_path)
                yield Entry(link, presentable(child_name), link, problem=NotADocument("it is a broken link"))
            elif not (is_link and Path(path).is_relative_to(target)):  # A link upward would leave the input.
                yield from self.visit(target, child_name)


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
