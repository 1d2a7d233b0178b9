"""An OpenAI-compatible chat model. It retries failures in transport, and leaves bad replies to the tree."""

import json
import logging
import random
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from summarizer.asking import Request
from summarizer.errors import PassingError, RunStopped
from summarizer.models.dialect import Dialect
from summarizer.models.discovery import Server
from summarizer.models.gate import Gate
from summarizer.models.prices import Wallet
from summarizer.models.signals import (
    RateLimited,
    Transient,
    dig,
    error_in,
    judge_error,
    read_completion,
    was_truncated,
)
from summarizer.models.transport import Transport
from summarizer.replies import Kind, Outcome
from summarizer.settings import Settings
from summarizer.tokens import count_tokens

log = logging.getLogger("summarizer")

# A server that has not answered once gets this long, not `outage_wait`: it is more likely misconfigured.
_FIRST_ANSWER_SECONDS = 15
# A request is given up after this many failures, some of them while the server answered others.
_MOST_FAILURES = 8
_MOST_LONE_FAILURES = 3
_PING = Request([{"role": "user", "content": "Say OK."}], 12, 16, (), 1, False)


@dataclass
class _Record:
    """One request's failures so far."""

    failures: int = 0
    lone_failures: int = 0
    failed_at: float = float("inf")


class _Reworded(Transient):
    """The server refused a parameter, and the dialect has another way to say it."""


class ChatModel:
    def __init__(self, settings: Settings, transport: Transport, server: Server, wallet: Wallet) -> None:
        self.gate = Gate(settings, settings.concurrency or (2 if server.is_desktop else 8), wallet)
        self.dialect = Dialect(settings, transport.endpoint)
        self._settings = settings
        self.transport = transport
        self._server = server
        self._wallet = wallet
        # The server's token count over ours: the latest, and the worst to be feared.
        self._count_ratio, self._worst_ratio = 1.0, 1.05 if transport.endpoint.is_openai else 1.5
        self._last_answered_was_sent_at: float | None = None
        self._failing_since: float | None = None
        self._pinged_at = 0.0
        self._warned_of_truncation = False

    async def complete(self, request: Request, priority: int = 0) -> Outcome:
        limit = self._settings.tokens_per_minute
        if limit and request.input_tokens + request.max_tokens > limit:
            return Outcome(Kind.OVERFLOW, "the request is larger than tokens_per_minute")
        record = _Record()
        try:
            async for attempt in AsyncRetrying(retry=retry_if_exception_type(Transient), wait=retry_wait):
                with attempt:
                    try:
                        outcome = await self._send(request, priority)
                    except Transient as trouble:
                        await self._give_up_if_hopeless(trouble, record)
                        raise
        except RunStopped as reason:
            self.gate.close(reason)
            raise
        return outcome

    def most_dollars(self, request: Request) -> float:
        price, input_tokens = self._wallet.price, self._worst_ratio * request.input_tokens
        return price.of(input_tokens, request.max_tokens, input_tokens) if price else 0

    def dollars(self, outcome: Outcome, body: Any) -> float:
        price, cache_writes = self._wallet.price, _count(body, "prompt_tokens_details", "cache_write_tokens")
        return price.of(outcome.input_tokens, outcome.output_tokens, cache_writes) if price else 0

    async def _send(self, request: Request, priority: int) -> Outcome:
        tokens = self._count_ratio * request.input_tokens + request.max_tokens
        ticket = await self.gate.enter(priority, tokens, self.most_dollars(request))
        headers: Mapping[str, str] = {}
        trouble = None
        try:
            body = self.dialect.body(request)
            self._wallet.requests += 1
            answer = await self.transport.send("/chat/completions", self._settings.timeout, body)
            headers = answer.headers
            if error := error_in(answer.status, answer.body, answer.text):
                if error[0] in (400, 422) and self.dialect.adapt(body, json.dumps(error[1])):
                    raise _Reworded("a parameter was refused", wait=0.01)
                outcome = judge_error(*error, headers, self.transport.endpoint)
            else:
                outcome = self.read(request.input_tokens, answer.body)
            self._wallet.settle(ticket.dollars, self.dollars(outcome, answer.body))
        except Transient as error:
            trouble = error
            if not error.maybe_billed:
                self._wallet.settle(ticket.dollars, 0)
            raise
        finally:
            self.gate.leave(ticket, headers, trouble)
        self._last_answered_was_sent_at = max(ticket.sent_at, self._last_answered_was_sent_at or 0)
        self._failing_since = None
        return outcome

    def read(self, sent_tokens: int, body: Any) -> Outcome:
        kind, text, thought = read_completion(body)
        if thought:
            self.dialect.saw_thinking()
        text = self.transport.endpoint.redact(text)
        read_tokens = _count(body, "prompt_tokens") or sent_tokens
        written_tokens = _count(body, "completion_tokens") or count_tokens(text)
        window = self._server.context_tokens if self._server.truncates else None
        if not self.transport.endpoint.is_openai and was_truncated(sent_tokens, read_tokens, window):
            kind, text = Kind.OVERFLOW, f"the server read only {read_tokens} of about {sent_tokens} tokens"
            if not self._warned_of_truncation:
                self._warned_of_truncation = True
                log.warning(
                    "%s, so such requests are split; lower context_tokens to the server's window", text
                )
        elif sent_tokens > 200:
            self._count_ratio = max(0.8, read_tokens / sent_tokens)
            self._worst_ratio = max(self._worst_ratio, self._count_ratio)
        return Outcome(kind, text, read_tokens, written_tokens)

    async def _give_up_if_hopeless(self, trouble: Transient, record: _Record) -> None:
        """Tells an outage, which is waited out, from one request that the server cannot handle."""
        if isinstance(trouble, _Reworded):
            return
        now = time.monotonic()
        first_failure = self._failing_since is None
        self._failing_since = failing_since = self._failing_since or now
        patience = self._settings.outage_wait
        if not isinstance(trouble, RateLimited):
            record.failures += 1
            if await self._others_were_answered(record):
                record.lone_failures += 1
                if record.failures >= _MOST_FAILURES and record.lone_failures >= _MOST_LONE_FAILURES:
                    raise PassingError(f"one request failed {record.failures} times ({trouble}); run again")
                failing_since = now
            record.failed_at = now
            if self._last_answered_was_sent_at is None:
                patience = min(patience, _FIRST_ANSWER_SECONDS)
        if now - failing_since + (trouble.wait or 0) * isinstance(trouble, RateLimited) > patience:
            raise RunStopped(
                f"{self.transport.endpoint.url} gave no reply within {patience:g} s ({trouble}); "
                "run again when it is back"
            )
        if first_failure:
            log.debug("the server failed (%s); trying again for up to %g s", trouble, patience)

    async def _others_were_answered(self, record: _Record) -> bool:
        """Since this request last failed. With no other request to tell by, a tiny one without text is sent."""

        def answered() -> bool:
            return (self._last_answered_was_sent_at or 0) >= record.failed_at

        if not answered() and record.failures >= 5 and self._pinged_at < record.failed_at:
            self._pinged_at = time.monotonic()
            try:
                await self._send(_PING, -1)
            except Transient as trouble:
                log.warning("the server is failing (%s); waiting for it", trouble)
        return answered()


def retry_wait(state: RetryCallState) -> float:
    trouble = state.outcome.exception() if state.outcome else None
    growing = min(10.0, 0.25 * 2.0 ** min(state.attempt_number, 10)) * random.uniform(0.6, 1)
    if not isinstance(trouble, Transient) or not trouble.wait:
        return growing
    return trouble.wait if isinstance(trouble, RateLimited) else min(trouble.wait, 120)


def _count(body: Any, *path: str) -> int:
    value = dig(body, "usage", *path)
    return value if isinstance(value, int) and value > 0 else 0
