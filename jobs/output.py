"""The output folder. Every file appears whole or not at all."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from jobs.inputs.files import STATE_FOLDER
from jobs.object_stores import is_url
from jobs.settings import Job

# The result comes last: where it is, the others are.
EXTENSIONS = (".txt", ".md", ".html", ".json")
_OUTDATED = f"{STATE_FOLDER}/outdated"


def state_folder(job: Job) -> Path:
    """Where the database, the locks and the log are: always on a local disk."""
    if job.state or not is_url(job.out):
        return Path(job.state or os.path.join(job.out, STATE_FOLDER)).absolute()
    home = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    return Path(home, "summarizer", hashlib.sha256(job.out.rstrip("/").encode()).hexdigest()[:12])


def open_output(job: Job, writer: str = "run") -> "Output":
    from jobs.remote_output import RemoteOutput

    return RemoteOutput(job.out) if is_url(job.out) else Output(job.out, writer)


class Output:
    is_remote = False

    def __init__(self, out: str, writer: str) -> None:
        """One run holds the lock, so runs share a temporary file and a killed one leaves no litter."""
        self._root = os.path.abspath(out)
        self._temporary = Path(self._root, STATE_FOLDER, f"{writer}.tmp")

    def locate(self, path: str) -> str:
        """Names are UTF-8 on disk, whatever the locale that cron gives us."""
        return os.path.join(self._root, os.fsdecode(path.encode()))

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.locate(path))

    def is_filled(self, path: str) -> bool:
        """A power cut can leave a file empty."""
        try:
            return os.stat(self.locate(path)).st_size > 0
        except OSError:
            return False

    def can_hold_files(self, folder: str) -> bool:
        """A link could lead out of the output folder."""
        path = self.locate(folder)
        return not os.path.islink(path) and (os.path.isdir(path) or not os.path.exists(path))

    def read(self, path: str) -> bytes:
        return Path(self.locate(path)).read_bytes()

    def write(self, path: str, parts: Iterable[bytes]) -> None:
        if not self._temporary.parent.is_dir():
            self._temporary.parent.mkdir(parents=True, exist_ok=True)
        with self._temporary.open("wb") as file:
            file.writelines(parts)
        _replace(str(self._temporary), self.locate(path))

    def move(self, path: str, target: str) -> None:
        _replace(self.locate(path), self.locate(target))

    def remove(self, path: str) -> None:
        os.remove(self.locate(path))

    def has_result(self, document_id: str) -> bool:
        return all(self.is_filled(document_id + extension) for extension in EXTENSIONS)

    def write_result(self, document_id: str, files: Mapping[str, bytes]) -> None:
        for extension in EXTENSIONS:
            self.write(document_id + extension, [files[extension]])
        for extension in EXTENSIONS if self.exists(f"{_OUTDATED}/{document_id}.json") else ():
            with suppress(FileNotFoundError):
                self.remove(f"{_OUTDATED}/{document_id}{extension}")

    def retire(self, document_id: str) -> None:
        """Take a result that is no longer current out of sight, until a new one replaces it."""
        for extension in reversed(EXTENSIONS):
            with suppress(FileNotFoundError):
                self.move(document_id + extension, f"{_OUTDATED}/{document_id}{extension}")


def _replace(path: str, target: str) -> None:
    if not os.path.isdir(folder := os.path.dirname(target)):
        os.makedirs(folder, exist_ok=True)
    os.replace(path, target)
