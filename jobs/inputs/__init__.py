"""From what the user named to a stream of documents, in a stable order. Bad entries come through as such."""

import hashlib
import io
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import PurePosixPath

from jobs.inputs.archives import ARCHIVE, MAX_NESTING, Allowance, gunzipped, members
from jobs.inputs.entry import Entry, presentable, unreadable
from jobs.inputs.files import local_entries
from jobs.inputs.records import RECORDS, records
from jobs.settings import Job
from summarizer.errors import DocumentError, NotADocument, PassingError
from summarizer.readers import READER_OF_EXTENSION

_HIDDEN = re.compile(r"(?:^|/)(?:\.(?!\.?/)|__MACOSX(?:/|$))")
_LOCK_FILE = re.compile(r"(?:^|/)~\$[^/]*$")


def list_entries(job: Job, standard_input: bytes = b"") -> Iterator[Entry]:
    for pattern in job.inputs:
        if pattern == "-":
            source = f"stdin:{hashlib.sha256(standard_input).hexdigest()[:12]}"
            yield Entry(source, "stdin", source, partial(io.BytesIO, standard_input), len(standard_input))
            continue
        found_any = False
        for entry in local_entries(pattern, job.out, lambda name: not _is_left_out(name, job)):
            was_named = (
                not found_any and PurePosixPath(pattern).name == entry.name and entry.stamp_now is not None
            )
            found_any = found_any or not _HIDDEN.search(entry.name) or was_named
            yield from _expand(entry, job, Allowance(entry.size), 0, was_named)
        if not found_any:
            source = presentable(pattern)
            problem = PassingError(
                "it holds or matches no files; check the path, and that its disk is mounted"
            )
            yield Entry(source, PurePosixPath(source).name, source, problem=problem)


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


def _is_left_out(folder: str, job: Job) -> bool:
    return bool(_HIDDEN.search(folder)) or _matches(folder, job.exclude)


def _matches(name: str, patterns: list[str]) -> bool:
    """A pattern may match any run of whole path segments, in any letter case."""
    path = f"/{name.lower()}/"
    globs = (pattern.lower().removeprefix("./").replace("**/", "").strip("/") for pattern in patterns)
    return any(fnmatchcase(path, f"*/{each.removesuffix('/**').removesuffix('/*')}/*") for each in globs)
