"""A run from lock to exit code: signals, the deadline, the heartbeat and the closing files."""

import asyncio
import gc
import logging
import signal
import sqlite3
import threading
import time
from contextlib import closing, suppress
from datetime import datetime

from jobs.batch.book import InBatch
from jobs.batch.rounds import Rounds
from jobs.clock import seconds_until, zone_named
from jobs.config import Config
from jobs.digests import Digests
from jobs.exits import Exit, Interrupted, exit_code, storage_failure
from jobs.inputs import count_entries
from jobs.intake import Intake
from jobs.ledger import Ledger, recipe_of
from jobs.news import tell
from jobs.notify import Notifier
from jobs.output import open_output, state_folder
from jobs.overview import write_overview
from jobs.report import Report, log_to_file
from jobs.runner import Runner
from jobs.store import RunState, Store, locked
from jobs.workers import Workers, open_workers
from summarizer.errors import DocumentError, Postponed, SummarizerError, UsageError
from summarizer.models.session import Session
from summarizer.render.phrases import dollars

log = logging.getLogger("summarizer")

_HEARTBEAT_SECONDS = 0.25
# Replies in flight are paid for, so they get a moment to arrive.
_GRACE_SECONDS = 2.5
_DEADLINE_GRACE_SECONDS = 60


class Supervisor:
    def __init__(self, config: Config, standard_input: bytes = b"", as_json: bool = False) -> None:
        job = self._job = config.job
        self._session = Session(job, config.variables)
        if job.batch and not self._session.endpoint:
            raise UsageError("batch needs a model at a server; name one, or leave batch out")
        self._notifier = Notifier(job.notify)
        self._has_news = False
        self._standard_input = standard_input
        self.output = open_output(job)
        self.state = RunState(time.time(), job.model)
        self.report = Report(self.state, self.output, as_json)
        self._zone = zone_named(job.timezone)
        self._seconds = seconds_until(job.deadline, datetime.now(self._zone)) if job.deadline else None
        self._digest_is_due = job.digest != "none"

    def run(self) -> Exit:
        folder, state = state_folder(self._job), self.state
        with locked(folder), Store(folder) as store, log_to_file(folder):
            recipe = recipe_of(self._session)
            ledger = Ledger(store, self.output, recipe, self._job.retry_failed, store.save_run(state))
            if (cap := self._session.wallet.cap) is not None:
                log.info("this run spends at most %s (max_cost; `none` lifts the cap)", dollars(cap))
            try:
                with self.report, closing(open_workers(self._job)) as workers:
                    stop = asyncio.run(self._work(ledger, workers))
                write_overview(store, self.output)
            except (OSError, sqlite3.OperationalError) as error:
                stop = storage_failure(error, self._job.out)
            except SummarizerError as error:  # The cluster or the object store.
                stop = error
            code = exit_code(stop) if stop else self._exit_code()
            state.ended_at, state.exit_code, state.note = time.time(), code, str(stop) if stop else state.note
            with suppress(sqlite3.OperationalError):  # The disk may be what stopped us.
                store.save_run(state, ledger.run)
            self.report.close()
            if isinstance(stop, Postponed | Interrupted):
                log.warning("stopped: %s; the same command does the rest", stop)
            elif stop:
                log.error("error: %s", stop)
            # Waiting for a batch is routine, and who interrupts a run knows of it.
            if not isinstance(stop, Interrupted):
                went_wrong = bool(stop or state.note) or code is Exit.STOPPED
                is_alarming = went_wrong and not isinstance(stop, InBatch)
                tell(self._notifier, store, self.output, state, self._has_news or is_alarming)
        return code

    async def _work(self, ledger: Ledger, workers: Workers) -> SummarizerError | None:
        loop = asyncio.get_running_loop()
        # Open documents are millions of objects without cycles; scanning them stalls every request.
        gc.set_threshold(50_000, 20, 50)
        rounds = Rounds(self._job, self._session, ledger) if self._session.endpoint else None
        runner = Runner(self._job, self._session, ledger, workers, self.report.document, rounds)
        intake = Intake(self._job, self._standard_input, ledger, runner)
        task = asyncio.create_task(self._summarize(intake, runner, rounds, ledger, workers))

        def stop(reason: SummarizerError, grace_seconds: float) -> None:
            runner.stop(reason)
            if isinstance(reason, Interrupted):
                runner.stopped_by = reason
            loop.call_later(0.6 * grace_seconds, intake.abandon)
            loop.call_later(0.85 * grace_seconds, task.cancel)  # Even the listing of what is left must end.

        for number in (signal.SIGINT, signal.SIGTERM):
            with suppress(NotImplementedError):  # On Windows, Ctrl-C cancels the loop instead.
                loop.add_signal_handler(number, stop, Interrupted("interrupted"), _GRACE_SECONDS)
        if self._seconds is not None:
            left = self.state.started_at + self._seconds - time.time()
            grace = min(_DEADLINE_GRACE_SECONDS, 0.15 * self._seconds)
            loop.call_later(left - grace, stop, Postponed("the deadline is reached"), grace)
        loop.call_later(1, threading.Thread(target=self._count_entries, daemon=True).start)
        try:
            while not task.done():
                await asyncio.wait([task], timeout=_HEARTBEAT_SECONDS)
                self.state.requests, self.state.cost = (
                    self._session.wallet.requests,
                    self._session.wallet.cost,
                )
                ledger.store.save_run(self.state, ledger.run)
                self.report.tick()
            if not task.cancelled():
                task.result()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            await self._session.close()
            runner.report_waiting()
            self._has_news = runner.has_news
        is_complete = not task.cancelled() and not self.state.counts["pending"] and not self._digest_is_due
        return None if is_complete and isinstance(runner.stopped_by, Postponed) else runner.stopped_by

    async def _summarize(
        self, intake: Intake, runner: Runner, rounds: Rounds | None, ledger: Ledger, workers: Workers
    ) -> None:
        """One pass over the inputs; with batches, one for each round."""
        digests = Digests(self._session, ledger, self.output, only_new=self._job.digest == "new")
        try:
            if rounds:
                await rounds.collect()
            while True:
                await intake.take_all()
                ledger.forget_stale_trouble()
                self.state.total = self.state.counts.total() + len(runner.waiting)
                needs_a_round = bool(runner.waiting) or await self._digest(digests, runner, workers)
                if not rounds or not needs_a_round or runner.stopped_by:
                    break
                await rounds.advance()
            if rounds:
                rounds.finish()
        except SummarizerError as error:
            runner.stop(error)

    async def _digest(self, digests: Digests, runner: Runner, workers: Workers) -> bool:
        """Makes the digest if one is due, and says whether it waits for a batch."""
        if self._digest_is_due and isinstance(runner.stopped_by, Postponed | None):
            try:
                path = await digests.make(runner, workers, datetime.now(self._zone))
                self.state.digest, self._digest_is_due = path and self.output.locate(path), False
            except InBatch:
                return True
            except DocumentError as error:
                log.error("failed: the digest: %s", error)
                self.state.note = f"the digest failed: {error}"
        return False

    def _count_entries(self) -> None:
        """A second pass, beside the work: the first is a stream, whose length shows only at its end."""
        total = count_entries(self._job)
        self.state.total = self.state.total or total

    def _exit_code(self) -> Exit:
        counts = self.state.counts
        if counts["pending"]:
            return Exit.PENDING
        if not counts["done"] and not counts["unchanged"]:
            return Exit.STOPPED
        return Exit.SOME_FAILED if counts["failed"] or self._digest_is_due else Exit.DONE
