import json
import time
from argparse import Namespace
from datetime import UTC, datetime
from typing import Any

from jobs.batch.book import Book
from jobs.clock import zone_named
from jobs.commands import config_from
from jobs.exits import Exit
from jobs.output import state_folder
from jobs.report import LOG_NAME, pace, spending, tally
from jobs.schedule.cron import Cron
from jobs.settings import Job
from jobs.store import RunState, Store, is_locked
from summarizer.render.phrases import plural, printable

_FAILURES_SHOWN = 50


def main(arguments: Namespace) -> int:
    job = config_from(arguments).job
    folder = state_folder(job)
    with Store(folder, create=False) as store:
        run = store.last_run()
        has_scheduler = folder.is_dir() and is_locked(folder, "scheduler")
        if has_scheduler and not job.schedule and (mark := store.recall("schedule")):
            job = job.model_copy(update=dict(zip(("schedule", "timezone"), mark["rule"], strict=True)))
        facts = {
            "state": _state(run, run is not None and is_locked(folder)),
            **(vars(run) if run else {}),
            "failures": [
                {"id": r.id, "source": r.source, "error": r.error} for r in store.rows("status = 'failed'")
            ],
            **dict(zip(("batches", "requests_in_batches"), Book(store.db).count_out(), strict=True)),
            "unsent_messages": store.db.execute("SELECT count(*) FROM outbox").fetchone()[0],
            "next_run": next(Cron.of(job).times_after(datetime.now(UTC))).isoformat()
            if job.schedule
            else None,
            "scheduler_is_running": has_scheduler,
            "log": str(folder / LOG_NAME),
        }
    print(json.dumps(facts) if arguments.json else printable(_table(job, run, facts)))
    return Exit.DONE


def _state(run: RunState | None, is_running: bool) -> str:
    if not run:
        return "none"
    if run.ended_at:
        return "stopped" if run.note else "finished"
    return "running" if is_running else "unfinished"


def _table(job: Job, run: RunState | None, facts: dict[str, Any]) -> str:
    rows = [("run", f"none has used {job.out} yet")]
    if run:
        notes = {
            "unfinished": "it was killed; the same command does the rest",
            "running": pace(run, time.time()),
        }
        rows = [
            ("run", ": ".join(filter(None, [facts["state"], run.note or notes.get(facts["state"])]))),
            ("started", datetime.fromtimestamp(round(run.started_at), zone_named(job.timezone)).isoformat()),
            ("model", run.model),
            ("documents", tally(run) + (f" (of {run.total:,})" if run.total else "")),
            ("spent", spending(run)),
            ("digest", run.digest or ""),
            ("log", facts["log"]),
        ]
    if facts["batches"]:
        rows.append(
            ("batches", f"{facts['batches']} out, with {plural(facts['requests_in_batches'], 'request')}")
        )
    if facts["unsent_messages"]:
        rows.append(("unsent", f"{plural(facts['unsent_messages'], 'message')}; the next run tries again"))
    if facts["next_run"]:
        rows.append(
            (
                "next run",
                facts["next_run"] + ("" if facts["scheduler_is_running"] else ", if a scheduler starts it"),
            )
        )
    rows += (("failed", f"{each['id']}: {each['error']}") for each in facts["failures"][:_FAILURES_SHOWN])
    if more := facts["failures"][_FAILURES_SHOWN:]:
        rows.append(("", f"and {len(more):,} more, which --json lists"))
    return "\n".join(f"{name:11}{value}" for name, value in rows if value)
