"""From what the user named to a stream of documents, in a stable order. Bad entries come through as such."""

import hashlib
import io
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import PurePosixPath
from typing import Protocol

from jobs.inputs.archives import ARCHIVE, MAX_NESTING, Allowance, gunzipped, members
from jobs.inputs.entry import Entry, presentable, unreadable
from jobs.inputs.files import local_entries
from jobs.inputs.objects import remote_entries
from jobs.inputs.records import RECORDS, records
from jobs.object_stores import is_url
from jobs.settings import Job
from summarizer.errors import DocumentError, NotADocument, PassingError
from summarizer.readers import READER_OF_EXTENSION

_HIDDEN = re.compile(r"(?:^|/)(?:\.(?!\.?/)|__MACOSX(?:/|$))")
_LOCK_FILE = re.compile(r"(?:^|/)~\$[^/]*$")


class Known(Protocol):
    """What earlier runs learned of archives and files of records."""

    def can_skip(self, container: Entry) -> bool: ...

    def opened(self, container: Entry) -> None: ...

    def listed(self, container: Entry) -> None: ...


def list_entries(job: Job, standard_input: bytes = b"", known: Known | None = None) -> Iterator[Entry]:
    for pattern in job.inputs:
        if pattern == "-":
            source = f"stdin:{hashlib.sha256(standard_input).hexdigest()[:12]}"
            yield Entry(source, "stdin", source, partial(io.BytesIO, standard_input), len(standard_input))
            continue
        found_any = False
        descend = partial(_is_wanted, job)
        for entry in (
            remote_entries(pattern, job.out) if is_url(pattern) else local_entries(pattern, job.out, descend)
        ):
            was_named = not found_any and PurePosixPath(pattern).name == entry.name
            found_any = found_any or not _HIDDEN.search(entry.name) or was_named
            contents = _expand(entry, job, Allowance(entry.size), 0, was_named)
            if not (known and is_container(entry)):
                yield from contents
            elif not known.can_skip(entry):
                known.opened(entry)
                yield from contents
                known.listed(entry)
        if not found_any:
            source = presentable(pattern)
            problem = PassingError(
                "it holds or matches no files; check the path, and that its disk is mounted"
            )
            yield Entry(source, PurePosixPath(source).name, source, problem=problem)


def count_entries(job: Job) -> int | None:
    """None where counting would take a download."""
    for url in filter(is_url, job.inputs):
        if any(map(is_container, remote_entries(url, job.out))):
            return None
    return sum(1 for _ in list_entries(job))


def is_container(entry: Entry) -> bool:
    return bool(ARCHIVE.search(entry.name) or RECORDS.search(entry.name))


def _expand(entry: Entry, job: Job, allowance: Allowance, depth: int, was_named: bool) -> Iterator[Entry]:
    """A file that the user named is tried whatever its name; one that we came upon must look like a document."""
    name = entry.name
    is_archive = bool(ARCHIVE.search(name))
    if _matches(name, job.exclude):
        return
    if job.include and not (
        is_archive or _matches(name, job.include) or isinstance(entry.problem, PassingError)
    ):
        return
    if not is_archive and name.lower().endswith(".gz"):
        entry, name = gunzipped(entry), name[:-3]
    suffix = PurePosixPath(name).suffix.lower()
    if not was_named and _HIDDEN.search(name) and not isinstance(entry.problem, NotADocument):
        yield entry.with_problem(NotADocument("it is a hidden file"))
    elif entry.problem:
        yield entry
    elif _LOCK_FILE.search(name):
        yield entry.with_problem(NotADocument("it is an Office lock file"))
    elif is_archive or RECORDS.search(name):
        yield from _contents(entry, job, allowance, depth)
    elif (
        was_named
        or job.include
        or suffix in READER_OF_EXTENSION
        or not re.fullmatch(r"\.\d?[a-z]\w{0,7}", suffix)
    ):
        yield entry
    else:
        yield entry.with_problem(
            NotADocument(f"{suffix} is not a document type; name it or include it to try")
        )


def _contents(entry: Entry, job: Job, allowance: Allowance, depth: int) -> Iterator[Entry]:
    is_empty = True
    try:
        if not ARCHIVE.search(entry.name):
            for record in records(entry, job.text_field, job.id_field):
                is_empty = False
                yield record
        elif depth >= MAX_NESTING:
            raise DocumentError(f"archives are nested over {MAX_NESTING} deep; unpack it yourself")
        elif entry.size:
            for member in members(entry, allowance):
                is_empty = False
                yield from _expand(member, job, allowance, depth + 1, was_named=False)
        if is_empty:
            raise NotADocument("it is empty; check that it was saved or copied in full")
    except Exception as error:  # Each decompressor has errors of its own.
        yield entry.with_problem(error if isinstance(error, DocumentError) else unreadable(error))


def _is_wanted(job: Job, folder: str) -> bool:
    return not (_HIDDEN.search(folder) or _matches(folder, job.exclude))


def _matches(name: str, patterns: list[str]) -> bool:
    """A pattern may match any run of whole path segments, in any letter case."""
    path = f"/{name.lower()}/"
    globs = (pattern.lower().removeprefix("./").replace("**/", "").strip("/") for pattern in patterns)
    return any(fnmatchcase(path, f"*/{each.removesuffix('/**').removesuffix('/*')}/*") for each in globs)
