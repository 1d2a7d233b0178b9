"""The scheduler's loop. The clock and the run are handed in, so a year can pass in a test."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Protocol

from jobs.exits import Exit
from jobs.schedule.cron import Cron
from jobs.store import Store
from summarizer.errors import UsageError

log = logging.getLogger("summarizer")

# Short naps, as a long one would not count the time that the machine was asleep.
_NAP_SECONDS = 20


class Clock(Protocol):
    def now(self) -> datetime: ...

    def nap(self, seconds: float) -> bool:
        """False once the scheduler is to stop."""


@dataclass
class Scheduler:
    load: Callable[[], Cron]
    run: Callable[[], int]
    store: Store
    clock: Clock

    def serve(self) -> None:
        cron, announced, complaint = self.load(), None, None
        while True:
            try:
                cron, complaint = self.load(), None
            except UsageError as error:
                if complaint != (complaint := str(error)):
                    log.error("error: %s; keeping to the old schedule", error)
            now = self.clock.now()
            due = next(cron.times_after(self._served_until(cron, now)))
            if announced != (announced := due.isoformat()):
                log.info("next run: %s", announced)
            seconds = (due.astimezone(UTC) - now).total_seconds()
            if seconds <= 0:
                code = self.run()
                log.info("the run ended with exit code %d", code)
                seconds = _NAP_SECONDS
                # One that was cut off, or kept out by another, is still owed.
                if code not in (Exit.LOCKED, Exit.INTERRUPTED):
                    self._mark(cron, now)
                    seconds = 0
            if not self.clock.nap(min(seconds, _NAP_SECONDS)):
                return

    def _served_until(self, cron: Cron, now: datetime) -> datetime:
        """However many times have passed since then, they are owed one run. A new schedule owes none."""
        mark = self.store.recall("schedule")
        if mark and mark["rule"] == [cron.expression, str(cron.zone)]:
            return datetime.fromisoformat(mark["until"])
        self._mark(cron, now)
        return now

    def _mark(self, cron: Cron, until: datetime) -> None:
        self.store.remember(
            "schedule", {"rule": [cron.expression, str(cron.zone)], "until": until.isoformat()}
        )
