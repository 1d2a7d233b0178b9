"""A scheduled run as a process of its own: one that crashes cannot take the scheduler along."""

import json
import os
import signal
import subprocess
import sys
import threading
from datetime import UTC, datetime

from jobs.config import Config
from jobs.exits import Exit


def run_command(config: Config) -> list[str]:
    """-P, or a folder named `jobs` where the job runs would be taken for ours. Secrets stay off the line."""
    words = [sys.executable, "-P", "-m", "jobs", "run"]
    if config.file:
        words += ["--config", str(config.file)]
    for name in (name for name in config.overrides if name not in ("notify", "schedule")):
        flag, value = name.replace("_", "-"), getattr(config.job, name)
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif isinstance(value, list):
            words += (f"--{flag}={each}" for each in value)
        else:
            words.append(f"--{flag}={json.dumps(value) if isinstance(value, dict) else value}")
    return words


class Process:
    """The real clock, and the run. SIGINT and SIGTERM end both."""

    def __init__(self, config: Config, as_json: bool) -> None:
        self._command = run_command(config) + ["--json"] * as_json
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
