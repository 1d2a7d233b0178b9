"""Exit codes, and the errors that lead to them."""

import errno
from enum import IntEnum

from summarizer.errors import Postponed, RunStopped, SummarizerError, UsageError


class Exit(IntEnum):
    DONE = 0
    STOPPED = 1
    USAGE = 2
    SOME_FAILED = 3
    PENDING = 4
    LOCKED = 5
    INTERRUPTED = 130


class Locked(RunStopped):
    """Another run is at work on the same output."""


class Interrupted(RunStopped):
    """Ctrl-C or SIGTERM."""


def exit_code(error: SummarizerError) -> Exit:
    codes = {
        UsageError: Exit.USAGE,
        Postponed: Exit.PENDING,
        Locked: Exit.LOCKED,
        Interrupted: Exit.INTERRUPTED,
    }
    return next((code for kind, code in codes.items() if isinstance(error, kind)), Exit.STOPPED)


def storage_failure(error: Exception, place: str) -> RunStopped:
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or "is full" in str(error):
        return RunStopped(f"the disk that holds {place} is full; free some space, then run again")
    return RunStopped(f"cannot use {place} ({error}); check its disk, its permissions and its free space")
