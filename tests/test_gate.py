import asyncio

import pytest

from summarizer.models.gate import Gate
from summarizer.models.prices import Wallet
from summarizer.models.signals import RateLimited
from summarizer.settings import Settings


class Clock:
    now = 100.0

    def monotonic(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr("summarizer.models.gate.time", clock := Clock())
    return clock


def gate_with(**limits):
    settings = Settings.of(limits)
    return Gate(settings, 20, Wallet(settings, None))


async def pass_through(gate, clock, is_refused):
    """Sends one request, and returns how long it had to wait."""
    start, entering = clock.now, asyncio.create_task(gate.enter(0, 1, 0))
    while not (await asyncio.wait([entering], timeout=0.05))[0]:
        clock.now += 0.5
    gate.leave(entering.result(), {}, RateLimited("429", overload=True) if is_refused else None)
    return clock.now - start


def test_pauses_grow_while_the_server_refuses_and_start_over_after_an_answer(clock):
    async def waits():
        gate = gate_with()
        return [await pass_through(gate, clock, is_refused) for is_refused in (1, 1, 1, 1, 1, 0, 1, 0)]

    assert asyncio.run(waits()) == [0, 0.5, 1, 2, 4, 4, 0, 0.5]


@pytest.mark.parametrize(("limits", "width"), [({}, 1), ({"tokens_per_minute": 10**9}, 12)])
def test_a_stray_429_under_a_known_limit_leaves_the_pool_wide(clock, limits, width):
    async def in_flight():
        gate = gate_with(**limits)
        await pass_through(gate, clock, is_refused=True)
        clock.now += 10
        await asyncio.wait([asyncio.create_task(gate.enter(0, 1, 0)) for _ in range(20)], timeout=0.05)
        return gate.in_flight

    assert asyncio.run(in_flight()) == width
