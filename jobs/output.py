"""The output folder. Every file appears whole or not at all."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from jobs.inputs.files import STATE_FOLDER

# The result comes last: where it is, the others are.
EXTENSIONS = (".txt", ".md", ".html", ".json")
_OUTDATED = f"{STATE_FOLDER}/outdated"


class Output:
    def __init__(self, out: str, writer: str = "run") -> None:
        """One run holds the lock, so runs share a temporary file and a killed one leaves no litter."""
        self._temporary_name = f"{writer}.tmp"
        self._root = os.path.abspath(out)
        self.state_folder = Path(self._root, STATE_FOLDER)

    def locate(self, path: str) -> str:
        """Names are UTF-8 on disk, whatever the locale that cron gives us."""
        return os.path.join(self._root, os.fsdecode(path.encode()))

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.locate(path))

    def can_hold_files(self, folder: str) -> bool:
        """A link could lead out of the output folder."""
        path = self.locate(folder)
        return not os.path.islink(path) and (os.path.isdir(path) or not os.path.exists(path))

    def read(self, path: str) -> bytes:
        return Path(self.locate(path)).read_bytes()

    def write(self, path: str, parts: Iterable[bytes]) -> None:
        target = Path(self.locate(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        self.state_folder.mkdir(exist_ok=True)
        temporary = self.state_folder / self._temporary_name
        with temporary.open("wb") as file:
            file.writelines(parts)
        temporary.replace(target)

    def has_result(self, document_id: str) -> bool:
        try:
            return all(os.stat(self.locate(document_id + each)).st_size for each in EXTENSIONS)
        except OSError:
            return False

    def write_result(self, document_id: str, files: Mapping[str, bytes]) -> None:
        for extension in EXTENSIONS:
            self.write(document_id + extension, [files[extension]])
        if self.exists(f"{_OUTDATED}/{document_id}.json"):
            for extension in EXTENSIONS:
                Path(self.locate(f"{_OUTDATED}/{document_id}{extension}")).unlink(missing_ok=True)

    def retire(self, document_id: str) -> None:
        """Take a result that is no longer current out of sight, until a new one replaces it."""
        for extension in reversed(EXTENSIONS):
            target = Path(self.locate(f"{_OUTDATED}/{document_id}{extension}"))
            target.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):
                os.replace(self.locate(document_id + extension), target)
