"""Never paying twice, and never showing a stale result."""

import asyncio
import json
import os
import random
import shutil
import sqlite3
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from aiohttp import web

from tests.conftest import SMALL_WINDOW, assert_traced, files_in, start, write
from tests.scripted import completion, error, faithful, report

LONG = report(4000, facts=["FACT: the dam cracked."])


@pytest.fixture
def job(run, server):
    """Runs the folder `in`, and returns the run with the calls that it made."""

    def run_job(*flags):
        server.calls.clear()
        return run("in", *server.flags, *SMALL_WINDOW, *flags), list(server.calls)

    return run_job


def test_twins_reruns_renames_and_deleted_outputs_cost_nothing(job):
    write("in/a.txt", LONG)
    write("in/twin.txt", LONG)
    ran, calls = job()
    assert len({call.prompt for call in calls}) == len(calls) == ran.lines[-1]["requests"] > 4
    before = files_in("summaries")
    ran, calls = job()
    assert (set(ran.statuses.values()), calls) == ({"unchanged"}, [])
    os.remove("summaries/a.txt.md")
    ran, calls = job()
    assert (ran.statuses, calls) == ({"a.txt": "done", "twin.txt": "unchanged"}, [])
    assert files_in("summaries") == before
    os.rename("in/a.txt", "in/b.txt")
    ran, calls = job()
    assert (ran.statuses["b.txt"], calls) == ("done", [])


def test_an_unchanged_file_is_not_opened_and_an_edit_is_seen_whatever_its_time(run, monkeypatch):
    monkeypatch.setattr("jobs.inputs.files._SETTLE_NANOSECONDS", 0)
    path = write("a.txt", "Sales fell in May.")
    run(path)
    with monkeypatch.context() as patch:
        patch.delattr("jobs.inputs.entry.Entry.load")
        assert run(path).statuses == {"a.txt": "unchanged"}
    status = path.stat()
    write(path, "Sales rose in May.")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert run(path).result("a.txt")["sentences"][0]["text"] == "Sales rose in May."


def test_a_changed_setting_redoes_just_what_it_affects(job):
    write("in/a.txt", LONG)
    everything = len(job()[1])
    assert len(job("--words", 90)[1]) == 1
    assert len(job("--model", "other")[1]) == len(job("--extra-body", '{"seed": 1}')[1]) == everything
    assert job()[1] == []
    assert job("--concurrency", 3)[0].statuses == {"a.txt": "unchanged"}


def test_an_edit_costs_a_few_requests_and_offsets_follow(job):
    text = report(30_000, facts=["FACT: the dam cracked."])
    write("in/a.txt", text)
    first = len(job()[1])
    write("in/a.txt", text := text.replace("\n\n", "\n\nA new paragraph stands here.\n\n", 1))
    ran, calls = job()
    assert 0 < len(calls) <= 10 < first / 4
    assert_traced(ran.result("a.txt"), text)


def test_an_empty_reply_is_asked_for_again_next_run_but_not_every_night(job, server):
    write("in/a.txt", LONG)
    server.script = lambda call: completion(call, "") if "FACT" in call.prompt else faithful(call)
    assert "empty" in job()[0].documents["a.txt"]["error"]
    assert [len(job()[1]) for _ in range(3)] == [3, 3, 0]
    server.script = faithful
    ran, calls = job("--retry-failed")
    assert ran.code == 0
    assert all("FACT" in call.prompt or call.is_reduce for call in calls)


def test_a_changed_document_that_fails_loses_its_old_result_and_is_paid_for_once(job, server, cli):
    write("in/a.txt", "Sales fell.")
    write("in/b.txt", "Costs rose.")
    job()
    write("in/a.txt", "FACT: forbidden.")
    server.script = lambda call: completion(call, None, refusal="No.")
    assert job()[0].code == 3
    assert not list(Path("summaries").glob("a.txt*"))
    lines = [json.loads(line) for line in Path("summaries/summaries.jsonl").read_text().splitlines()]
    assert [(line["status"], line["summary"]) for line in lines] == [
        ("failed", None),
        ("done", "Costs rose."),
    ]
    assert "a.txt: the model refused" in cli("status").out
    ran, calls = job()
    assert (ran.code, calls) == (3, [])
    server.script = faithful
    assert job("--retry-failed")[0].code == 0


def test_a_mistyped_path_is_no_failure_the_next_time(run, cli):
    write("a.txt", "Sales fell.")
    run("a.txt", "b.text")
    assert "b.text" in cli("status").out
    run("a.txt")
    assert "b.text" not in cli("status").out


def test_one_reply_in_five_going_wrong_loses_no_document(job, server, quick_retries):
    rng = random.Random(0)
    faults = [
        lambda: error(429, headers={"retry-after-ms": "5"}),
        lambda: error(500),
        lambda: web.Response(text="<"),
    ]
    server.script = lambda call: rng.choice(faults)() if rng.random() < 0.2 else faithful(call)
    for number in range(20):
        write(f"in/{number}.txt", report(2500, seed=number))
    assert Counter(job()[0].statuses.values()) == {"done": 20}


def test_twenty_kills_repeat_only_what_was_in_flight(server, cli):
    for number in range(12):
        write(f"in/{number}.txt", report(7000, seed=number))
    command = ["run", "in", *server.flags, *SMALL_WINDOW, "--concurrency", 2]
    assert cli(*command, "--out", "clean").code == 0
    rng, seen = random.Random(0), Counter()

    async def slowly(call):
        await asyncio.sleep(0.01)
        return faithful(call)

    server.script = slowly
    for kills in range(21):
        server.calls.clear()
        with start(*command) as process:
            enough = rng.randint(1, 5)
            while kills < 20 and len(server.calls) < enough and process.poll() is None:
                time.sleep(0.002)
            if kills < 20:
                time.sleep(rng.uniform(0, 0.02))
                process.kill()
            process.communicate()  # Returns only once the workers, which share its pipes, are gone too.
        seen.update(call.prompt for call in server.calls)
        assert seen.total() - len(seen) <= 2 * kills
        if kills == 0:
            assert "unfinished" in cli("status").out
    assert process.returncode == 0
    assert files_in("summaries") == files_in("clean")


def test_prune_keeps_what_is_used_or_recent(job, cli, monkeypatch):
    write("in/a.txt", LONG)
    job()
    job("--words", 90)
    assert json.loads(cli("prune", "--json").out) == {"removed": 0}
    monkeypatch.setattr("time.time", lambda now=time.time: now() + 31 * 86400)
    assert json.loads(cli("prune", "--json").out) == {"removed": 1}
    os.remove("summaries/a.txt.json")
    assert job("--words", 90)[1] == []


def test_a_lost_database_keeps_the_ids_and_a_newer_one_is_left_alone(run):
    run(write("a.txt", "Sales fell."))
    shutil.rmtree("summaries/.summarizer")
    assert run("a.txt").statuses == {"a.txt": "done"}
    with closing(sqlite3.connect("summaries/.summarizer/jobs.sqlite3")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "newer summarizer" in run("a.txt").err


def test_an_unchanged_archive_is_not_opened(run, monkeypatch):
    monkeypatch.setattr("jobs.inputs.files._SETTLE_NANOSECONDS", 0)
    write("r.jsonl", '{"id": "gone", "text": "Sales fell."}')
    run("r.jsonl")
    write("r.jsonl", '{"id": "a", "text": "Costs rose."}\n{oops')
    run("r.jsonl")
    with monkeypatch.context() as patch:
        patch.delattr("jobs.inputs.records")
        assert run("r.jsonl").statuses == {"r.jsonl/a": "unchanged", "r.jsonl/line 2": "failed"}
    os.remove("summaries/r.jsonl/a.md")
    assert run("r.jsonl").statuses["r.jsonl/a"] == "done"
