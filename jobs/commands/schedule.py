import json
import logging
import os
import re
import signal
import subprocess
import sys
import threading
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
    folder, process = state_folder(config.job), _Process(config, arguments.json)
    with locked(folder, name="scheduler"), Store(folder) as store:
        Scheduler(lambda: Cron.of(config_from(arguments).job), process.run, store, process).serve()
    return Exit.DONE


def _start(after: str | None, cron: Cron) -> datetime:
    try:
        moment = datetime.fromisoformat(after) if after else datetime.now(UTC)
    except ValueError:
        raise UsageError(f"--after: {after!r} is not a time such as 2027-03-13T12:00") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=cron.zone)


def _command(config: Config) -> list[str]:
    """-P, or a folder named `jobs` where the job runs would be taken for ours. Secrets stay off the line."""
    words = [
        sys.executable,
        "-P",
        "-m",
        "jobs",
        "run",
        *(["--config", str(config.file)] if config.file else []),
    ]
    for name in (name for name in config.overrides if name not in ("notify", "schedule")):
        flag, value = name.replace("_", "-"), getattr(config.job, name)
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            values = (
                value
                if isinstance(value, list)
                else [json.dumps(value) if isinstance(value, dict) else value]
            )
            words += (f"--{flag}={each}" for each in values)
    return words


def _entry(system: str, cron: Cron, config: Config) -> str:
    secrets = [
        name for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "SUMMARIZER_API_KEY") if os.environ.get(name)
    ]
    for name in secrets + ["SUMMARIZER_NOTIFY"] * ("notify" in config.overrides):
        log.warning("the entry leaves out %s; make sure that it is in .env", name)
    name = "summarizer-" + (
        re.sub(r"[^A-Za-z0-9]+", "-", (config.file or Path.cwd() / "x").parent.name).strip("-") or "job"
    )
    is_local = str(cron.zone) == str(zone_named(None)) or {str(cron.zone), str(zone_named(None))} == {
        "UTC",
        "Etc/UTC",
    }
    return system_entry(system, cron, _command(config), os.getcwd(), name, is_local)


class _Process:
    """The real clock, and runs as processes of their own: one that crashes cannot take the scheduler along."""

    def __init__(self, config: Config, as_json: bool) -> None:
        self._command = _command(config) + ["--json"] * as_json
        self._environment = dict(os.environ)
        if "notify" in config.overrides:
            self._environment["SUMMARIZER_NOTIFY"] = " ".join(config.job.notify)
        self._stopping = threading.Event()
        self._child: subprocess.Popen[bytes] | None = None
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._stop)

    def now(self) -> datetime:
        return datetime.now(UTC)

    def nap(self, seconds: float) -> bool:
        return not self._stopping.wait(seconds)

    def run(self) -> int:
        with subprocess.Popen(self._command, stdin=subprocess.DEVNULL, env=self._environment) as self._child:
            if self._stopping.is_set():
                self._child.terminate()
            code = self._child.wait()
        return Exit.INTERRUPTED if self._stopping.is_set() and code < 0 else code

    def _stop(self, *_: object) -> None:
        self._stopping.set()
        if self._child:
            self._child.terminate()
