"""The one queue that every request passes: for concurrency, rate limits and the cost cap."""

import asyncio
import heapq
import itertools
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from summarizer.errors import SummarizerError
from summarizer.models.allowance import Allowance
from summarizer.models.prices import Wallet
from summarizer.models.signals import RateLimited, Transient
from summarizer.settings import Settings

_POLL_SECONDS = 0.02
# Until a first answer shows the server's limits and that the key works, only a few requests go.
_FIRST_REQUESTS = 8
_FIRST_SECONDS = 2
# After a 429 that advises no wait, all pause: twice as long each time, until a request gets through.
_LEAST_PAUSE, _MOST_PAUSE = 0.25, 4.0


@dataclass(order=True)
class Ticket:
    priority: int
    number: int
    tokens: float = field(compare=False)
    dollars: float = field(compare=False)
    admitted: asyncio.Future[None] = field(compare=False)
    sent_at: float = field(default=0, compare=False)
    marks: tuple[float, float] = field(default=(0, 0), compare=False)


class Gate:
    def __init__(self, settings: Settings, concurrency: int, wallet: Wallet) -> None:
        self.concurrency = concurrency
        self.in_flight = 0
        self.closed_by: SummarizerError | None = None
        self._wallet = wallet
        self._requests = Allowance("requests", settings.requests_per_minute)
        self._tokens = Allowance("tokens", settings.tokens_per_minute)
        self._queue: list[Ticket] = []
        self._numbers = itertools.count()
        self._width = float(concurrency)
        self._narrowed_at = 0.0
        self._pause = _LEAST_PAUSE
        self._paused_until = 0.0
        self._cautious_until: float | None = None
        self._timer: asyncio.TimerHandle | None = None

    async def enter(self, priority: int, tokens: float, dollars: float) -> Ticket:
        """Waits for a turn, lowest `priority` first, and holds `dollars` in the wallet."""
        ticket = Ticket(priority, next(self._numbers), tokens, dollars, asyncio.Future())
        heapq.heappush(self._queue, ticket)
        self._admit()
        await ticket.admitted
        return ticket

    def leave(self, ticket: Ticket, headers: Mapping[str, str], trouble: Transient | None) -> None:
        now = time.monotonic()
        self.in_flight -= 1
        self._cautious_until = 0
        self._requests.observe(headers, ticket.marks[0], now)
        self._tokens.observe(headers, ticket.marks[1], now)
        if trouble is None:
            self._width = min(self.concurrency, 1.005 * self._width + 0.05)
            self._pause = _LEAST_PAUSE
        elif trouble.overload and ticket.sent_at >= self._narrowed_at:  # Once for a burst, not for each.
            # Under a known limit few are in flight anyway, and a stray 429 does not mean that they are too many.
            is_paced = isinstance(trouble, RateLimited) and (self._requests.is_known or self._tokens.is_known)
            self._width = max(1, 0.6 * (self._width if is_paced else min(self._width, self.in_flight + 1)))
            self._narrowed_at = now
            self._pause = min(_MOST_PAUSE, 2 * self._pause)
        if isinstance(trouble, RateLimited):
            self._paused_until = max(self._paused_until, now + (trouble.wait or self._pause))
        # On the next turn of the loop, so that the requests which this reply unlocks get their place.
        self._wake(0)

    def close(self, reason: SummarizerError) -> None:
        """Requests in flight go on; all others raise `reason`."""
        self.closed_by = self.closed_by or reason
        self._admit()

    def _admit(self) -> None:
        now = time.monotonic()
        while self._queue:
            ticket = self._queue[0]
            if self.closed_by and not ticket.admitted.done():
                ticket.admitted.set_exception(type(self.closed_by)(str(self.closed_by)))
            if not ticket.admitted.done():
                if self.in_flight >= int(self._width):
                    return
                if not self._is_time_for(ticket, now):
                    return self._wake(_POLL_SECONDS)
                if not self._wallet.hold(ticket.dollars):
                    if not self.in_flight:
                        self.close(self._wallet.refusal())
                    return
                self.in_flight += 1
                ticket.sent_at = now
                ticket.marks = self._requests.take(1, now), self._tokens.take(ticket.tokens, now)
                ticket.admitted.set_result(None)
            heapq.heappop(self._queue)

    def _is_time_for(self, ticket: Ticket, now: float) -> bool:
        if self._cautious_until is None:
            self._cautious_until = now + _FIRST_SECONDS
        return (
            now >= self._paused_until
            and (now >= self._cautious_until or self.in_flight < _FIRST_REQUESTS)
            and self._requests.allows(1, now)
            and self._tokens.allows(ticket.tokens, now)
        )

    def _wake(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, self._admit)
