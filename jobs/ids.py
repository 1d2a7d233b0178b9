"""Giving each source an id: a safe path in the output folder that it keeps, and shares with no other."""

import hashlib
import itertools
import re
import sqlite3
import unicodedata

from pydantic import ValidationError

from jobs.output import EXTENSIONS, Output
from summarizer.result import Result

_OWN_NAMES = {"index.html", "summaries.jsonl", "digests", "checks", ".summarizer"}
_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"\\|?*\u202a-\u202e\u2066-\u2069]|[. ]$|^\.')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.IGNORECASE)
_MAX_SEGMENT_BYTES = 200
_MAX_ID_BYTES = 700


def safe_name(name: str) -> str:
    """Names in archives and record ids are untrusted: they may point upward, be huge or be illegal somewhere."""
    segments = [_safe_segment(each) for each in name.split("/") if each not in ("", ".", "..")] or ["_"]
    while len("/".join(segments).encode()) > _MAX_ID_BYTES:
        del segments[-2]
    return "/".join(segments)


def _safe_segment(segment: str) -> str:
    segment = segment.encode()[:_MAX_SEGMENT_BYTES].decode(errors="ignore")
    return "_" * bool(_DEVICE.match(segment)) + _UNSAFE.sub("_", segment)


def _folded(path: str) -> str:
    """As the most forgiving file system compares names."""
    return unicodedata.normalize("NFC", path).casefold()


class Ids:
    def __init__(self, db: sqlite3.Connection, output: Output) -> None:
        self._db = db
        self._output = output

    def known(self, source: str) -> str | None:
        found = self._db.execute("SELECT id FROM ids WHERE source = ?", (source,)).fetchone()
        return found[0] if found else None

    def holder(self, name: str) -> str | None:
        """The source that has the id which `name` asks for."""
        return self._claim_on(safe_name(name) + ".json")[1]

    def hand_over(self, old_source: str, source: str) -> None:
        self._db.execute("UPDATE ids SET source = ? WHERE source = ?", (source, old_source))
        for extension in EXTENSIONS:
            path = _folded(f"{self.known(source)}{extension}")
            self._db.execute("UPDATE paths SET owner = ? WHERE folded = ?", (source, path))

    def claim(self, source: str, name: str) -> str:
        if known := self.known(source):
            return known
        *folders, stem = safe_name(name).split("/")
        parent = ""
        for folder in folders:
            variants = (parent + folder + _suffix(parent + folder, n) for n in itertools.count())
            path = next(filter(self._is_usable_folder, variants))
            self._db.execute("INSERT OR IGNORE INTO paths VALUES (?, ?, NULL)", (_folded(path), path))
            parent = f"{path}/"
        candidates = (parent + stem + _suffix(source, n) for n in itertools.count())
        document_id = next(candidate for candidate in candidates if self._is_free(candidate, source))
        paths = [document_id + extension for extension in EXTENSIONS]
        self._db.executemany("INSERT INTO paths VALUES (?, ?, ?)", [(_folded(p), p, source) for p in paths])
        self._db.execute("INSERT INTO ids VALUES (?, ?)", (source, document_id))
        return document_id

    def _claim_on(self, path: str) -> tuple[str | None, str | None]:
        """The spelling under which a path is taken, and its owner. A folder has none."""
        found = self._db.execute(
            "SELECT path, owner FROM paths WHERE folded = ?", (_folded(path),)
        ).fetchone()
        return found or (("", "") if _folded(path) in _OWN_NAMES else (None, None))

    def _is_usable_folder(self, path: str) -> bool:
        return self._claim_on(path) in ((None, None), (path, None)) and self._output.can_hold_files(path)

    def _is_free(self, document_id: str, source: str) -> bool:
        paths = [document_id + extension for extension in EXTENSIONS]
        if any(self._claim_on(path)[0] is not None for path in paths):
            return False
        if not any(map(self._output.exists, paths)):
            return True
        # Files that the database does not know are somebody's, unless they are this source's own result.
        try:
            return (
                Result.model_validate_json(self._output.read(f"{document_id}.json")).documents[0].source
                == source
            )
        except (OSError, ValidationError):
            return False


def _suffix(seed: str, attempt: int) -> str:
    return "-" + hashlib.sha256(f"{attempt} {seed}".encode()).hexdigest()[:8] if attempt else ""
