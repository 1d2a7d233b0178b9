"""What a run has to tell: its digest with the sources, its failures and its cost."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from jobs.notify import Notifier
from jobs.output import Output
from jobs.report import spending, tally
from jobs.store import Row, RunState, Store
from summarizer.render.phrases import caution, citation, number_sources
from summarizer.result import Result
from summarizer.words import one_line

_FAILURES_LISTED = 30


def tell(notifier: Notifier, store: Store, output: Output, state: RunState, has_news: bool) -> None:
    """A digest that a killed run never announced goes out too."""
    paths = [
        path for (path,) in store.db.execute("SELECT path FROM digests WHERE NOT announced ORDER BY number")
    ]
    if has_news or paths:
        failures = list(store.rows("status = 'failed' AND run = (SELECT max(number) FROM runs)"))
        title = f"summarizer: {'stopped; ' * bool(state.note)}{tally(state)}"
        notifier.post(store.db, title, "\n".join(_lines(output, paths, failures, state)))
        store.db.execute("UPDATE digests SET announced = 1")
        store.db.commit()
    notifier.send(store.db)


def _lines(output: Output, digests: Sequence[str], failures: Sequence[Row], state: RunState) -> Iterator[str]:
    if state.note:
        yield f"The run stopped: {state.note}\n"
    for path in digests:
        with suppress(FileNotFoundError):  # The user deleted it.
            yield from _digest_lines(Result.model_validate_json(output.read(path)))
            yield f"\nWith links to the passages: {output.locate(path.removesuffix('.json') + '.html')}\n"
    if failures:
        yield "Failed:"
        yield from (f"- {row.id}: {row.error}" for row in failures[:_FAILURES_LISTED])
        yield f"- and {len(failures) - _FAILURES_LISTED:,} more\n" if failures[_FAILURES_LISTED:] else ""
    yield f"Documents: {tally(state)}"
    yield f"Cost: {spending(state)}"
    yield f"Results: {output.locate('index.html')}"


def _digest_lines(digest: Result) -> Iterator[str]:
    cited, sources = number_sources(digest)
    for sentence, numbers in zip(digest.sentences, cited, strict=True):
        yield (
            sentence.text
            + (f" {numbers}" if numbers else "")
            + (f" ⚠ {caution(sentence)}" if sentence.flags else "")
        )
    yield "\nSources:"
    for number, source in enumerate(sources, 1):
        yield f"[{number}] {citation(source, digest)}: “{one_line(source.quote)}”"
    yield from (
        f"⚠ {warning}"
        for warning in digest.warnings[:_FAILURES_LISTED]
        if not warning.startswith("left out (failed)")
    )
