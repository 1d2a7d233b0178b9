"""What a run would send: each tree is grown from stored replies, and from stand-ins where there are none."""

import asyncio
import hashlib
import logging
from contextlib import closing
from dataclasses import dataclass

from jobs import work
from jobs.batch.book import Book
from jobs.config import Config
from jobs.inputs import list_entries
from jobs.inputs.entry import Entry
from jobs.ledger import Ledger, recipe_of
from jobs.output import open_output, state_folder
from jobs.replies import request_key
from jobs.store import Store
from jobs.workers import Workers, open_workers
from summarizer.asking import Request
from summarizer.budget import Budget
from summarizer.errors import DocumentError, NotADocument, Postponed
from summarizer.models.prices import BATCH_SHARE
from summarizer.models.session import Session
from summarizer.replies import Draft, Kind, Outcome
from summarizer.tokens import count_tokens
from summarizer.tree import Tree
from summarizer.words import count_words

log = logging.getLogger("summarizer")

_LABEL_TOKENS_A_SENTENCE = 4


@dataclass
class Plan:
    """Requests and tokens are those still to be paid for."""

    budget: str
    max_cost: float | None
    documents: int = 0
    unchanged: int = 0
    failed: int = 0
    skipped: int = 0
    chunks: int = 0
    levels: int = 0
    stored_replies: int = 0
    in_batches: int = 0
    requests: int = 0
    map_input_tokens: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None


async def make_plan(config: Config, standard_input: bytes) -> Plan:
    job, output = config.job, open_output(config.job)
    session = Session(job, config.variables)
    budget = await session.budget_alone()
    with Store(state_folder(job), create=False) as store, closing(open_workers(job)) as workers:
        planner = _Planner(
            session, budget, Ledger(store, output, recipe_of(session), job.retry_failed), workers
        )
        running: set[asyncio.Task[None]] = set()
        for entry in list_entries(job, standard_input):
            if task := planner.admit(entry):
                running.add(task)
            if len(running) > 3 * workers.count:
                finished, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                await asyncio.gather(*finished)
        await asyncio.gather(*running)
    plan, price = planner.plan, session.wallet.price
    plan.cost = (
        round(price.of(plan.input_tokens, plan.output_tokens) * (BATCH_SHARE if job.batch else 1), 8)
        if price
        else None
    )
    return plan


class _Planner:
    def __init__(self, session: Session, budget: Budget, ledger: Ledger, workers: Workers) -> None:
        self.plan = Plan(budget.arithmetic(), session.wallet.cap)
        self._session = session
        self._budget = budget
        self._ledger = ledger
        self._workers = workers
        self._book = Book(ledger.store.db)
        self._sources: set[str] = set()
        self._counted_keys: set[str] = set()

    def admit(self, entry: Entry) -> asyncio.Task[None] | None:
        if entry.source in self._sources:
            return None
        self._sources.add(entry.source)
        row = self._ledger.store.row(entry.source)
        try:
            if entry.problem:
                raise entry.problem
            if not self._ledger.is_settled(row, stamp=entry.stamp):
                data = entry.load()
                if not self._ledger.is_settled(row, sha256=hashlib.sha256(data).hexdigest()):
                    forgotten = set(row.dead_ends.split() if row and self._ledger.asks_again(row) else ())
                    payload = work.Payload.of(entry, data)
                    return asyncio.create_task(self._count(payload, forgotten))
            if row and row.error:
                raise (NotADocument if row.status == "skipped" else DocumentError)(row.error)
        except (DocumentError, Postponed) as error:
            self._count_trouble(entry.source, error)
        else:
            self.plan.documents += 1
            self.plan.unchanged += 1
        return None

    async def _count(self, payload: work.Payload, forgotten: set[str]) -> None:
        plan = self.plan

        def reply(request: Request) -> Outcome:
            key = request_key(self._session, request)
            if key not in forgotten and (stored := self._ledger.replies.get(key)):
                plan.stored_replies += 1
                return stored
            outcome = _stand_in(request)
            if self._book.is_out(key):
                plan.in_batches += 1
            elif self._session.endpoint and key not in self._counted_keys:
                self._counted_keys.add(key)
                plan.requests += 1
                plan.input_tokens += request.input_tokens
                plan.map_input_tokens += request.input_tokens * (tree.branches[-1].level == 0)
                plan.output_tokens += outcome.output_tokens
            return outcome

        try:
            _, leaves = await self._workers.run(work.prepare, payload, self._budget)
            tree = Tree(leaves, self._budget)
            tree.grow(reply)
        except DocumentError as error:
            return self._count_trouble(payload.source, error)
        plan.documents += 1
        plan.chunks += len(leaves)
        plan.levels = max(plan.levels, tree.branches[-1].level + 1)

    def _count_trouble(self, source: str, error: Exception) -> None:
        if isinstance(error, NotADocument):
            self.plan.skipped += 1
        else:
            self.plan.failed += 1
            log.error("would fail: %s: %s", source, error)


def _stand_in(request: Request) -> Outcome:
    """A reply as long as asked, in the input's own words, so that it has their tokens a word."""
    picks, words, tokens = [], request.words, 0
    for index, line in enumerate(request.lines):
        if words <= 0 or tokens >= request.max_tokens:
            break
        length = max(1, count_words(line.text))
        text = line.text if length <= words else line.text[: len(line.text) * words // length]
        picks.append(Draft(text, (index,)))
        words -= length
        tokens += count_tokens(text) + _LABEL_TOKENS_A_SENTENCE
    return Outcome(Kind.COMPLETE, output_tokens=min(tokens, request.max_tokens), picks=tuple(picks))
