"""Reading a job's inputs for the commands that summarize nothing."""

import logging
from collections.abc import Iterator

from jobs import work
from jobs.inputs import list_entries
from jobs.settings import Job
from jobs.workers import guarded
from summarizer.document import Document
from summarizer.errors import DocumentError, NotADocument, Postponed

log = logging.getLogger("summarizer")


def payloads(job: Job, failures: list[str], standard_input: bytes = b"") -> Iterator[work.Payload]:
    """Each document's bytes, once. What cannot be had is logged and added to `failures`."""
    seen = set()
    for entry in list_entries(job, standard_input):
        if entry.source in seen:
            continue
        seen.add(entry.source)
        try:
            if entry.problem:
                raise entry.problem
            yield work.Payload.of(entry, entry.load())
        except (DocumentError, Postponed) as error:
            note_trouble(entry.source, error, failures)


def read_all(job: Job, standard_input: bytes = b"") -> tuple[list[tuple[str, Document]], list[str]]:
    """The documents with their names, and the failures."""
    documents, failures = [], list[str]()
    for payload in payloads(job, failures, standard_input):
        try:
            documents.append((payload.name, guarded(work.read_payload, payload)))
        except DocumentError as error:
            note_trouble(payload.source, error, failures)
    return documents, failures


def note_trouble(source: str, error: Exception, failures: list[str]) -> None:
    if isinstance(error, NotADocument):
        log.info("skipped: %s: %s", source, error)
    else:
        log.error("failed: %s: %s", source, error)
        failures.append(f"{source}: {error}")
