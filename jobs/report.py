"""Telling how a run is going: a progress bar on a terminal, plain lines elsewhere, and a log file."""

import json
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from logging.handlers import RotatingFileHandler
from pathlib import Path

from jobs.inputs.entry import presentable
from jobs.output import Output
from jobs.store import Row, RunState
from summarizer.render.phrases import dollars, plural, printable

log = logging.getLogger("summarizer")

LOG_NAME = "run.log"
STATUSES = ("done", "unchanged", "failed", "skipped", "pending")
_SECONDS_BETWEEN_LINES = 30
# Past this many, skipped files go to the log file alone.
_SKIPS_SHOWN = 20


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record)).replace("\n", " ")


class _StandardError(logging.Handler):
    """Looks the stream up each time, as the progress bar swaps it to keep lines above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


def log_to_standard_error() -> None:
    handler = _StandardError(logging.INFO)
    handler.setFormatter(_OneLine())
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.DEBUG)
    logging.raiseExceptions = False  # A full disk is reported once, not for each line.


@contextmanager
def log_to_file(folder: Path) -> Iterator[None]:
    handler = RotatingFileHandler(folder / LOG_NAME, maxBytes=20 * 2**20, backupCount=2, encoding="utf-8")
    handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(message)s"))
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        handler.close()


def tally(state: RunState) -> str:
    parts = [f"{state.counts[status]:,} {status}" for status in STATUSES if state.counts.get(status)]
    return ", ".join(parts) or "no document finished"


def spending(state: RunState) -> str:
    return plural(state.requests, "request") + ("" if state.cost is None else f", {dollars(state.cost)}")


def pace(state: RunState, now: float) -> str:
    """Unchanged and skipped files take no time, so they say nothing about the rest."""
    worked = state.counts.get("done", 0) + state.counts.get("failed", 0)
    if not worked:
        return ""
    per_second = worked / max(now - state.started_at, 0.001)
    left = state.total and max(0, state.total - sum(state.counts.values()))
    return f"{60 * per_second:,.1f}/min" + (
        f", {timedelta(seconds=round(left / per_second))} left" if left else ""
    )


class Report:
    def __init__(self, state: RunState, output: Output, as_json: bool) -> None:
        self.last_result: str | None = None
        self._state = state
        self._output = output
        self._as_json = as_json
        self._last_line_at = time.time()
        self._bar = None
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn

            columns = SpinnerColumn(), BarColumn(20), MofNCompleteColumn(), TextColumn("{task.description}")
            console = Console(stderr=True)
            self._bar = Progress(
                *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()
            )
            self._task = self._bar.add_task("starting", total=None)

    def __enter__(self) -> "Report":
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def document(self, row: Row) -> None:
        self._state.counts[row.status] += 1
        result = self._output.locate(f"{row.id}.json") if row.is_current else None
        self.last_result = f"{row.id}.json" if result else self.last_result
        if row.status == "failed":
            hint = "" if row.will_retry or not row.dead_ends else " (--retry-failed asks again)"
            log.error("failed: %s: %s%s", row.source, row.error, hint)
        elif row.status == "skipped":
            level = logging.INFO if self._state.counts["skipped"] <= _SKIPS_SHOWN else logging.DEBUG
            log.log(level, "skipped: %s: %s", row.source, row.error)
        elif row.status == "done":
            log.log(logging.DEBUG if self._bar else logging.INFO, "done: %s", row.id)
            for warning in json.loads(row.brief or "{}").get("warnings", [])[:3]:
                log.warning("warning: %s: %s", row.id, warning)
        if self._as_json:
            fields = {
                "id": row.id,
                "source": row.source,
                "status": row.status,
                "result": result and presentable(result),
            }
            print(json.dumps({"type": "document", **fields, "error": row.error}), flush=True)

    def tick(self) -> None:
        state, now = self._state, time.time()
        seen = sum(state.counts.values())
        failed = f"{state.counts['failed']:,} failed" if state.counts["failed"] else ""
        line = ", ".join(filter(None, [failed, spending(state) if state.requests else "", pace(state, now)]))
        if self._bar:
            self._bar.update(self._task, completed=seen, total=state.total, description=line)
        elif now - self._last_line_at >= _SECONDS_BETWEEN_LINES:
            self._last_line_at = now
            log.info("progress: %s of %s documents, %s", f"{seen:,}", f"{state.total or '?'}", line)

    def close(self) -> None:
        state = self._state
        seconds = round((state.ended_at or 0) - state.started_at)
        table = {status: f"{state.counts[status]:,}" for status in STATUSES if state.counts[status]}
        table |= {"spent": spending(state)} if state.requests else {}
        table |= {"time": str(timedelta(seconds=seconds)), "results": self._output.locate("")}
        table |= {"digest": state.digest} if state.digest else {}
        for name, value in table.items():
            log.info("  %-10s%s", name, value)
        if self._as_json:
            line = {"type": "run", "requests": state.requests, "cost": state.cost, "digest": state.digest}
            print(json.dumps(line), flush=True)
