"""One per-minute limit, on requests or on tokens, as the user set it and as the server reports it."""

from collections import deque
from collections.abc import Mapping

from summarizer.models.signals import seconds_in

# A little over a minute, as the server counts a request later than we do.
_MINUTE = 60.5
# Unused pace that may be made up for at once.
_CATCH_UP_SECONDS = 0.25
# Requests reach the server out of order, so its figures are never spent to the last.
_RESERVE = 0.01


class Allowance:
    """Time is an argument throughout."""

    def __init__(self, unit: str, per_minute: float | None) -> None:
        self._unit = unit
        self._per_minute = per_minute
        self._last_minute: deque[tuple[float, float]] = deque()
        self._used = 0.0
        self._next_turn = float("-inf")
        self._total = 0.0
        self._reported_limit: float | None = None
        self._reported_for = -1.0
        self._left = 0.0
        self._left_at = 0.0
        self._reset_at = 0.0
        # OpenAI's limits refill steadily. Others count by windows, which shows in their reset times.
        self._refills_steadily = True
        # A window that always resets in a minute slides, so our own last minute tells what it holds.
        self._slides = True

    @property
    def is_known(self) -> bool:
        return bool(self._per_minute or self._reported_limit)

    def allows(self, amount: float, now: float) -> bool:
        self._advance(now)
        return self._user_allows(amount, now) and self._server_allows(amount, now)

    def take(self, amount: float, now: float) -> float:
        """Returns a mark, by which `observe` knows what was sent after this request."""
        self._last_minute.append((now, amount))
        self._used += amount
        self._total += amount
        if self._per_minute:
            self._next_turn = (
                max(self._next_turn, now - _CATCH_UP_SECONDS) + _MINUTE * amount / self._per_minute
            )
        if now >= self._reset_at:
            self._reset_at = now + _MINUTE  # This request goes to find out; the rest wait for its headers.
        self._left -= amount
        return self._total

    def observe(self, headers: Mapping[str, str], mark: float, now: float) -> None:
        limit, left, reset = (
            seconds_in(headers.get(f"x-ratelimit-{name}-{self._unit}", ""))
            for name in ("limit", "remaining", "reset")
        )
        if mark < self._reported_for:
            return
        if not limit or left is None:
            if mark == self._total:
                self._reset_at = min(self._reset_at, now)
            return
        self._advance(now)
        refill_seconds = 60 * (limit - left) / limit
        if reset is not None and abs(reset - refill_seconds) > 1 + 0.2 * refill_seconds:
            self._refills_steadily = False
        self._slides = self._slides and ((reset or 0) >= 59 or left < 0.05 * limit)
        self._reported_limit, self._reported_for = limit, mark
        self._left = left - (self._total - mark)
        self._reset_at = now + (_MINUTE if reset is None else reset)

    def _advance(self, now: float) -> None:
        while self._last_minute and self._last_minute[0][0] <= now - _MINUTE:
            self._used -= self._last_minute.popleft()[1]
        if (limit := self._reported_limit) and self._refills_steadily:
            self._left = min(limit, self._left + limit * (now - self._left_at) / 60)
        self._left_at = now

    def _user_allows(self, amount: float, now: float) -> bool:
        if not self._per_minute or (self._reported_limit and self._reported_limit <= self._per_minute):
            return True  # The server's own count is the exact one.
        return now >= self._next_turn and (not self._last_minute or self._used + amount <= self._per_minute)

    def _server_allows(self, amount: float, now: float) -> bool:
        limit = self._reported_limit
        if not limit or self._left >= min(limit, amount + _RESERVE * limit):
            return True
        has_room = self._slides and self._used + amount <= (1 - _RESERVE) * limit
        return not self._refills_steadily and (has_room or now >= self._reset_at)
