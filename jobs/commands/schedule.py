import json
import logging
import os
import re
from argparse import Namespace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from jobs.clock import zone_named
from jobs.commands import config_from, open_inputs
from jobs.config import Config
from jobs.exits import Exit
from jobs.notify import Notifier
from jobs.output import state_folder
from jobs.schedule.cron import Cron
from jobs.schedule.entries import system_entry
from jobs.schedule.process import Process, run_command
from jobs.schedule.scheduler import Scheduler
from jobs.store import Store, locked
from summarizer.errors import UsageError
from summarizer.models.session import Session

log = logging.getLogger("summarizer")


def main(arguments: Namespace) -> int:
    config = config_from(arguments)
    cron = Cron.of(config.job)
    if arguments.next is not None or arguments.after:
        times = islice(cron.times_after(_start(arguments.after, cron)), max(0, arguments.next or 5))
        listed = [each.isoformat() for each in times]
        print(json.dumps(listed) if arguments.json else "\n".join(listed))
        return Exit.DONE
    if "-" in config.job.inputs:
        raise UsageError("a scheduled job has no standard input; name a folder")
    open_inputs(config.job)
    if arguments.print:
        print(_entry(arguments.print, cron, config), end="")
        return Exit.DONE
    # What would fail every run is better said now.
    Session(config.job, config.variables)
    Notifier(config.job.notify)
    folder, process = state_folder(config.job), Process(config, arguments.json)
    with locked(folder, name="scheduler"), Store(folder) as store:
        Scheduler(lambda: Cron.of(config_from(arguments).job), process.run, store, process).serve()
    return Exit.DONE


def _start(after: str | None, cron: Cron) -> datetime:
    try:
        moment = datetime.fromisoformat(after) if after else datetime.now(UTC)
    except ValueError:
        raise UsageError(f"--after: {after!r} is not a time such as 2027-03-13T12:00") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=cron.zone)


def _entry(system: str, cron: Cron, config: Config) -> str:
    secrets = list(filter(os.environ.get, ("OPENAI_API_KEY", "OPENAI_BASE_URL", "SUMMARIZER_API_KEY")))
    for secret in secrets + ["SUMMARIZER_NOTIFY"] * ("notify" in config.overrides):
        log.warning("the entry leaves out %s; make sure that it is in .env", secret)
    folder = config.file.parent if config.file else Path.cwd()
    name = re.sub(r"[^A-Za-z0-9]+", "-", folder.name).strip("-") or "job"
    zones = {str(zone).removeprefix("Etc/") for zone in (cron.zone, zone_named(None))}
    return system_entry(system, cron, run_command(config), os.getcwd(), f"summarizer-{name}", len(zones) == 1)
