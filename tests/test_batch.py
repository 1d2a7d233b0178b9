import json
from pathlib import Path

import pytest

from tests.batch_server import BatchServer
from tests.conftest import PRICES, SMALL_WINDOW, start, write
from tests.scripted import Server, error, report


@pytest.fixture
def server():
    with BatchServer() as running:
        yield running


@pytest.fixture
def live(server):
    for number in range(3):
        write(f"in/{number}.txt", report(1200 + 1500 * number, seed=number))
    return ["in", *server.flags, *SMALL_WINDOW]


def sizes(server):
    return [len(batch["lines"]) for batch in server.batches.values()]


def assert_paid_once_and_tidy(server):
    assert set(server.billed.values()) == {1}
    assert not {call.prompt for call in server.calls} & server.billed.keys()
    assert not server.files


def test_results_equal_a_live_runs_at_half_the_price_in_one_round_a_level(server, run, live):
    batched = run(*live, *PRICES, "--batch", "--digest", "all")
    assert (batched.code, len(sizes(server)), server.calls) == (0, 3, [])
    assert_paid_once_and_tidy(server)
    direct = run(*live, *PRICES, "--digest", "all", "--out", "live")
    assert len(batched.lines) == len(direct.lines)
    assert batched.lines[-1]["requests"] == direct.lines[-1]["requests"]
    assert batched.lines[-1]["cost"] == pytest.approx(direct.lines[-1]["cost"] / 2)
    for name in direct.documents:
        ours, theirs = batched.result(name), direct.result(name)
        assert ours["usage"].pop("cost") == pytest.approx(theirs["usage"].pop("cost") / 2)
        assert ours == theirs


def test_without_waiting_each_run_collects_and_submits(server, cli, run, live):
    command = [*live, *PRICES, "--batch", "--no-wait"]
    server.is_ready = False
    for flags in (command, command, live):
        ran = run(*flags)
        assert (ran.code, set(ran.statuses.values()), len(sizes(server))) == (4, {"pending"}, 1)
    assert json.loads(cli("status", "--json").out)["requests_in_batches"] == sizes(server)[0]
    plan = json.loads(cli("plan", "--json", *command).out)
    assert (plan["in_batches"], plan["requests"]) == (sizes(server)[0], 3)
    server.is_ready = True
    assert run(*live).code == 0
    assert len(server.calls) == 3
    assert_paid_once_and_tidy(server)


@pytest.mark.parametrize("bad", [None, 500])
def test_only_what_a_batch_left_unanswered_goes_again(server, run, live, bad):
    server.fate = lambda line, batch: bad if batch == 0 and line in (1, 2) else 200
    assert run(*live, "--batch").code == 0
    first, second = (
        {line["custom_id"] for line in batch["lines"]} for batch in list(server.batches.values())[:2]
    )
    assert len(first & second) == 2
    assert_paid_once_and_tidy(server)


@pytest.mark.parametrize("status", [400, 500])
def test_a_line_that_always_fails_costs_one_document(server, run, status):
    write("in/a.txt", "Sales fell.")
    write("in/b.txt", "Costs rose.")
    server.fate = lambda line, batch: 200 if (line, batch) == (1, 0) else status
    assert run("in", *server.flags, *SMALL_WINDOW, "--batch").statuses == {"a.txt": "failed", "b.txt": "done"}


def test_batches_split_at_the_size_limit_and_shrink_at_the_queues(server, run, live, monkeypatch):
    monkeypatch.setattr("jobs.batch.rounds.MAX_REQUESTS", 5)
    server.queue_limit = 4000
    assert run(*live, "--batch").code == 0
    assert max(sizes(server)) == 5
    assert_paid_once_and_tidy(server)


@pytest.mark.parametrize("step", ["upload", "create", "poll", "download", "delete"])
@pytest.mark.parametrize("fault", ["kill", "lost reply"])
def test_a_fault_at_any_step_pays_nothing_twice(server, run, live, step, fault):
    seen = []

    def strike(name):
        seen.append(name)
        if name == step and seen.count(name) == 2:
            if fault == "kill":
                process.kill()
            return error(500)

    server.after = strike
    with start("run", *live, "--batch") as process:
        process.communicate()
    assert process.returncode == (-9 if fault == "kill" else 0)
    assert run(*live, "--batch").code == 0
    assert len(sizes(server)) == 2
    assert_paid_once_and_tidy(server)


def test_the_cap_counts_a_batch_when_it_is_submitted(server, run, live):
    assert run(*live, *PRICES, "--batch", "--no-wait", "--max-cost", 0.06).code == 4
    (batch,) = server.batches.values()
    assert 0 < (10 * batch["tokens"] + 40 * 300 * len(batch["lines"])) / 2e6 <= 0.06
    assert run(*live, *PRICES, "--batch", "--max-cost", 0.001).code == 4
    assert len(server.batches) == 1


def test_a_server_without_the_api_gets_a_clear_error_and_blocks_nothing(run):
    with Server() as plain:
        command = [write("a.txt", "Sales fell."), *plain.flags, *SMALL_WINDOW]
        ran = run(*command, "--batch")
        assert (ran.code, ran.statuses) == (1, {"a.txt": "pending"})
        assert "has no Batch API" in ran.err
        assert run(*command).code == 0
    assert Path("summaries/a.txt.json").exists()
