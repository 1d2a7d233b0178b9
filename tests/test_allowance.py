import random

import pytest

from summarizer.models.allowance import Allowance
from tests.limited import KINDS, Limit


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("latency", [0.3, 8])
@pytest.mark.parametrize("told_by", ["user", "headers"])
def test_ten_simulated_minutes_use_the_limit_without_running_into_it(kind, latency, told_by):
    rng, limit = random.Random(0), Limit(kind, 200_000)
    allowance = Allowance("tokens", limit.per_minute if told_by == "user" else None)
    in_flight, size, width = [], 2000, 8
    for tick in range(1, 30_000):
        now = tick / 50
        while in_flight and in_flight[0][0] <= now:
            _, mark, headers = in_flight.pop(0)
            allowance.observe(headers if told_by == "headers" else {}, mark, now)
            width = 64
        while len(in_flight) < width and allowance.allows(size, now):
            mark = allowance.take(size, now)
            in_flight = sorted(
                [*in_flight, (now + latency * rng.uniform(0.5, 1), mark, limit.take(size, now)[1])]
            )
            size = rng.randrange(1000, 3000)
    assert sum(tokens for _, tokens in limit.accepted) >= 0.9 * 10 * limit.per_minute
    assert limit.refused < 0.02 * len(limit.accepted)


def test_requests_are_spread_over_the_minute():
    allowance = Allowance("requests", 60)
    sent = [allowance.take(1, tick / 10) for tick in range(100) if allowance.allows(1, tick / 10)]
    assert len(sent) in (10, 11)


def test_nonsense_headers_are_ignored():
    allowance = Allowance("tokens", None)
    allowance.observe(
        {"x-ratelimit-limit-tokens": "-1", "x-ratelimit-remaining-tokens": "-1"}, allowance.take(5, 0), 0
    )
    assert allowance.allows(10**9, 0)
