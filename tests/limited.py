"""A provider's token limit, in the three ways that providers count. Time is an argument."""

KINDS = ("bucket", "sliding", "fixed")


class Limit:
    def __init__(self, kind, per_minute):
        self.kind, self.per_minute = kind, per_minute
        self.accepted, self.refused = [], 0
        self._level, self._at = per_minute, None

    def take(self, tokens, now):
        """Whether the request may go, and the headers of its reply."""
        is_allowed = tokens <= self._left(now)
        if is_allowed:
            self.accepted.append((now, tokens))
            self._level -= tokens
        self.refused += not is_allowed
        left = self._left(now)
        reset = {"bucket": 60 * (1 - left / self.per_minute), "sliding": self.accepted[-1][0] + 60 - now}
        values = {
            "limit": self.per_minute,
            "remaining": int(left),
            "reset": f"{reset.get(self.kind, 60 - now % 60):.3f}s",
        }
        return is_allowed, {f"x-ratelimit-{name}-tokens": str(value) for name, value in values.items()}

    def _left(self, now):
        if self.kind == "bucket":
            self._level = min(self.per_minute, self._level + (now - (self._at or now)) * self.per_minute / 60)
            self._at = now
            return self._level
        since = now - 60 if self.kind == "sliding" else now - now % 60
        return self.per_minute - sum(tokens for at, tokens in self.accepted if at >= since)
