"""What can happen in the night, and the money."""

import asyncio
import errno
import json
import os
import signal
import time
from collections import Counter
from contextlib import closing
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from jobs.clock import seconds_until
from jobs.workers import LocalWorkers
from summarizer.errors import DocumentError, RunStopped
from tests.conftest import PRICES, SMALL_WINDOW, start, write
from tests.scripted import completion, error, faithful, report


@pytest.fixture
def command(server):
    for number in range(8):
        write(f"in/{number}.txt", report(3000, seed=number))
    return ["in", *server.flags, *SMALL_WINDOW]


def hang_after(server, count):
    server.script = lambda call: asyncio.sleep(600) if len(server.calls) > count else faithful(call)


def test_an_outage_is_waited_out(server, run, command, quick_retries):
    server.script = lambda call: error(503) if 5 < len(server.calls) < 400 else faithful(call)
    assert Counter(run(*command).statuses.values()) == {"done": 8}


def test_an_outage_that_lasts_stops_the_run_and_fails_nothing(server, run, command):
    server.script = lambda call: error(503) if len(server.calls) > 3 else faithful(call)
    ran = run(*command, "--outage-wait", 1)
    assert (ran.code, set(ran.statuses.values())) == (1, {"pending"})
    assert "no reply within 1 s" in ran.err


def test_a_request_that_always_fails_costs_one_document(server, run, command, quick_retries):
    write("in/9.txt", "FACT: poison.")
    server.script = lambda call: error(500) if "FACT" in call.prompt else faithful(call)
    assert Counter(run(*command).statuses.values()) == {"done": 8, "failed": 1}
    server.script = faithful
    assert run(*command).statuses["9.txt"] == "done"


def test_advice_to_wait_is_taken(server, ask):
    times = []

    def limited(call):
        times.append(time.monotonic())
        return error(429, headers={"retry-after": "1"}) if times[-1] < times[0] + 1 else faithful(call)

    server.script = limited
    ask("Sales fell.")
    assert len(times) == 2
    server.script = lambda call: error(429, headers={"retry-after": "86400"})
    with pytest.raises(RunStopped, match="429"):
        ask("Sales fell.")


def test_the_run_stops_when_the_first_documents_all_fail_alike(server, run):
    for number in range(60):
        write(f"in/{number}.txt", report(30, seed=number))
    server.script = lambda call: completion(call, "")
    ran = run("in", *server.flags, *SMALL_WINDOW)
    assert ran.code == 1
    assert Counter(ran.statuses.values())["pending"] > 30
    server.script = faithful
    assert run("in", *server.flags, *SMALL_WINDOW).code == 0


def test_a_full_disk_stops_the_run_with_its_cause(run, command, monkeypatch):
    def write_to_full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("jobs.output.Output.write", write_to_full_disk)
    ran = run(*command)
    assert ran.code == 1
    assert "is full" in ran.err
    assert "failed" not in ran.statuses.values()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_run_holds_the_lock_until_a_signal_stops_it_cleanly(server, cli, command, number):
    hang_after(server, 3)
    with start("run", *command, start_new_session=True) as process:
        while len(server.calls) <= 3 and process.poll() is None:
            time.sleep(0.01)
        assert cli("run", *command).code == 5
        assert json.loads(cli("status", "--json").out)["state"] == "running"
        os.killpg(process.pid, number)
        _, errors = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert "failed" not in errors
    server.script = faithful
    assert cli("run", *command).code == 0


def test_a_worker_that_hangs_or_crashes_costs_one_task():
    async def three_tasks(workers):
        with pytest.raises(DocumentError, match="crashed"):
            await workers.run(os._exit, 9)
        with pytest.raises(DocumentError, match="read_timeout"):
            await workers.run(time.sleep, 600)
        return await workers.run(len, "abc")

    with closing(LocalWorkers(1, seconds=1)) as workers:
        assert asyncio.run(three_tasks(workers)) == 3


def test_a_deadline_leaves_the_rest_for_the_next_run(server, run, command):
    hang_after(server, 6)
    ran = run(*command, "--deadline", "4s")
    assert ran.code == 4
    assert len(ran.statuses) == 8
    assert set(ran.statuses.values()) <= {"done", "pending"}
    server.script = faithful
    assert run(*command).code == 0


def test_deadlines_as_people_write_them():
    eve_of_summer_time = datetime(2027, 3, 13, 22, tzinfo=ZoneInfo("America/New_York"))
    waits = [seconds_until(text, eve_of_summer_time) / 3600 for text in ("07:00", "23:30", "6h", "1h 30m")]
    assert waits == [8, 1.5, 6, 1.5]


def test_the_cap_holds_with_requests_in_flight_and_the_next_run_goes_on(server, run, command):
    async def at_full_length(call):
        await asyncio.sleep(0.02)
        body = completion(call, faithful(call), prompt_tokens=int(1.3 * call.tokens))
        body["usage"]["completion_tokens"] = call.cap
        return body

    server.script, codes, prompts = at_full_length, [], []
    while 0 not in codes and len(codes) < 9:
        server.calls.clear()
        ran = run(*command, *PRICES, "--max-cost", 0.5, "--concurrency", 64)
        billed = sum(10 * int(1.3 * call.tokens) + 40 * call.cap for call in server.calls) / 1e6
        assert ran.lines[-1]["cost"] == pytest.approx(billed)
        assert billed <= 0.5
        codes.append(ran.code)
        prompts += [call.prompt for call in server.calls]
    assert set(codes[:-1]) == {4}
    assert codes[-1] == 0
    assert len(set(prompts)) == len(prompts)


def test_the_cap_defaults_to_ten_dollars_and_needs_a_price(server, run):
    flags = [write("a.txt", "Sales fell."), *server.flags]
    dear = ["--input-price", 1e6, "--output-price", 1e6]
    ran = run(*flags, *dear)
    assert (ran.code, server.calls) == (4, [])
    assert "at most $10.00" in ran.err
    assert run(*flags, "--max-cost", 5).code == 2
    assert run(*flags, *dear, "--max-cost", "none").code == 0


def test_plan_sends_nothing_and_foresees_the_run(server, cli, command):
    write("in/long.txt", report(30_000))
    write("in/twin.txt", report(30_000))
    plan = json.loads(cli("plan", "--json", *command, *PRICES).out)
    assert not server.calls
    assert not Path("summaries").exists()
    cost = cli("run", "--json", *command, *PRICES).lines[-1]["cost"]
    assert plan["documents"] == 10
    assert plan["map_input_tokens"] == sum(call.tokens for call in server.calls if not call.is_reduce)
    assert plan["input_tokens"] == pytest.approx(sum(call.tokens for call in server.calls), rel=0.05)
    assert plan["cost"] == pytest.approx(cost, rel=0.1)
    assert json.loads(cli("plan", "--json", *command).out)["requests"] == 0
    assert json.loads(cli("plan", "--json", *command, "--words", 80).out)["requests"] == 9
    assert "context_tokens 2,000 - prompt" in cli("plan", *command).out


def test_requests_share_one_pool_and_started_documents_finish_first(server, run, command):
    open_requests, most = 0, 0

    async def counting(call):
        nonlocal open_requests, most
        most = max(most, open_requests := open_requests + 1)
        await asyncio.sleep(0.1)
        open_requests -= 1
        return faithful(call)

    server.script = counting
    run(*command, "--concurrency", 6)
    reduces = [number for number, call in enumerate(server.calls) if call.is_reduce]
    assert most == 6
    assert reduces[0] < len(server.calls) / 2
