import json
import time
from argparse import Namespace
from datetime import datetime

from jobs.clock import zone_named
from jobs.commands import config_from
from jobs.exits import Exit
from jobs.output import Output
from jobs.report import LOG_NAME, pace, spending, tally
from jobs.store import Store, is_locked
from summarizer.render.phrases import printable

_FAILURES_SHOWN = 50


def main(arguments: Namespace) -> int:
    job = config_from(arguments).job
    folder = Output(job.out).state_folder
    with Store(folder, create=False) as store:
        last = store.last_run()
        failures = [
            {"id": r.id, "source": r.source, "error": r.error} for r in store.rows("status = 'failed'")
        ]
    if not last:
        print(json.dumps({"state": "none"}) if arguments.json else f"No run has used {job.out} yet.")
        return Exit.DONE
    run = last[1]
    state = "finished" if run.ended_at else "running" if is_locked(folder) else "unfinished"
    if run.note and state == "finished":
        state = "stopped"
    if arguments.json:
        print(json.dumps({"state": state, **vars(run), "failures": failures}))
        return Exit.DONE
    notes = {"unfinished": "it was killed; the same command does the rest", "running": pace(run, time.time())}
    rows = {
        "run": ": ".join(filter(None, [state, run.note or notes.get(state)])),
        "started": f"{datetime.fromtimestamp(run.started_at, zone_named(job.timezone)):%Y-%m-%d %H:%M:%S %Z}",
        "model": run.model,
        "documents": tally(run) + (f" (of {run.total:,})" if run.total else ""),
        "spent": spending(run),
        "log": str(folder / LOG_NAME),
    }
    lines = [f"{name:11}{value}" for name, value in rows.items()]
    lines += (f"failed     {each['id']}: {each['error']}" for each in failures[:_FAILURES_SHOWN])
    if len(failures) > _FAILURES_SHOWN:
        lines.append(f"           and {len(failures) - _FAILURES_SHOWN:,} more, which --json lists")
    print(printable("\n".join(lines)))
    return Exit.DONE
