import json
import os
import plistlib
import re
import shutil
import subprocess
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from jobs.schedule.cron import Cron
from jobs.schedule.scheduler import Scheduler
from jobs.store import Store
from summarizer.errors import UsageError
from tests.conftest import needs, write

DAILY = Cron("0 7 * * *", UTC)


class FakeClock:
    def __init__(self, start, days):
        self.time, self.end, self.runs = start, start + timedelta(days), []

    def now(self):
        return self.time

    def nap(self, seconds):
        self.time += timedelta(seconds=seconds)
        return self.time < self.end

    def run(self):
        self.runs.append(self.time)
        self.time += timedelta(minutes=3)
        return 1  # A failed run does not end the scheduler.


def serve(load, start, days):
    clock = FakeClock(start, days)
    with Store(Path()) as store:
        Scheduler(lambda: load(clock), clock.run, store, clock).serve()
    return clock.runs


@pytest.fixture(autouse=True)
def long_naps(monkeypatch):
    monkeypatch.setattr("jobs.schedule.scheduler._NAP_SECONDS", 3 * 3600)


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/Berlin", "Australia/Lord_Howe"])
@pytest.mark.parametrize("expression", ["30 1 * * *", "45 1 * * *", "0 2 * * *", "15 2 * * *", "30 2 * * *"])
def test_a_year_has_exactly_one_run_a_day(zone, expression):
    cron = Cron(expression, ZoneInfo(zone))
    runs = serve(lambda clock: cron, datetime(2027, 1, 1, tzinfo=cron.zone).astimezone(UTC), 365)
    assert [run.astimezone(cron.zone).date() for run in runs] == [
        date(2027, 1, 1) + timedelta(n) for n in range(365)
    ]


def test_after_downtime_it_catches_up_once():
    assert len(serve(lambda clock: DAILY, datetime(2027, 1, 1, tzinfo=UTC), 1)) == 1
    back = datetime(2027, 1, 9, 12, tzinfo=UTC)
    assert serve(lambda clock: DAILY, back, 1) == [back, datetime(2027, 1, 10, 7, tzinfo=UTC)]


def test_a_changed_schedule_applies_and_a_broken_config_keeps_the_old_one():
    def load(clock):
        if clock.time.day == 2:
            raise UsageError("a typo")
        return DAILY if clock.time.day == 1 else Cron("0 9 * * *", UTC)

    assert [run.hour for run in serve(load, datetime(2027, 1, 1, tzinfo=UTC), 3)] == [7, 7, 9]


def test_next_lists_the_coming_times(cli):
    def times(expression, after):
        flags = [
            "--schedule",
            expression,
            "--timezone",
            "america/new_york",
            "--next",
            2,
            "--after",
            after,
            "--json",
        ]
        return json.loads(cli("schedule", *flags).out)

    assert times("30 2 * * *", "2027-03-13T12:00") == [
        "2027-03-14T03:00:00-04:00",
        "2027-03-15T02:30:00-04:00",
    ]
    assert times("30 1 * * *", "2027-11-07T01:10-05:00")[0] == "2027-11-08T01:30:00-05:00"
    assert times("@Weekly", "2027-01-01")[0] == "2027-01-03T00:00:00-05:00"
    assert {
        cli("schedule", "--schedule", bad, "--next", 1).code for bad in ("daily", "0 0 31 2 *", "61 * * * *")
    } == {2}
    assert "next run" in cli("status", "--schedule", "@daily").out


@pytest.fixture
def entry(cli, monkeypatch):
    folder = Path("""it's 100% "odd" $HOME""").absolute()
    write(folder / "in/a.txt", "Sales fell.")
    write(folder / "jobs.py", "raise SystemExit(9)")
    write(folder / "config.yaml", 'inputs: in\nschedule: "30 7 1 * mon-fri"\n')
    monkeypatch.chdir(folder)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")

    def printed(system, *flags):
        text = cli(
            "schedule",
            "--print",
            system,
            "--out",
            "my results",
            "--notify",
            "json://127.0.0.1/secret",
            *flags,
        ).out
        assert "secret" not in text
        return text

    return printed


def test_the_cron_line_runs_in_an_empty_environment(entry):
    command = entry("cron").splitlines()[-1].removeprefix("30 7 1 * mon-fri ")
    assert not re.search(r"(?<!\\)%", command)
    subprocess.run(["/bin/sh", "-c", command.replace("\\%", "%")], env={}, cwd="/", check=True)
    assert Path("my results/a.txt.json").exists()


def test_systemd_accepts_the_units(entry, tmp_path):
    analyze = needs(shutil.which("systemd-analyze"), "systemd-analyze")
    _, *parts = re.split(r"^# (\S+)\n", entry("systemd", "--timezone", "Europe/Berlin"), flags=re.MULTILINE)
    units = [write(tmp_path / name, text) for name, text in zip(parts[::2], parts[1::2], strict=True)]
    verdict = subprocess.run([analyze, "verify", *units], capture_output=True, text=True)
    assert (verdict.returncode, [line for line in verdict.stderr.splitlines() if "summarizer-" in line]) == (
        0,
        [],
    )
    assert re.findall("OnCalendar=(.*) 07:30:00 Europe/Berlin", parts[3]) == [
        "Mon,Tue,Wed,Thu,Fri *-*-*",
        "*-*-01",
    ]


def test_the_launchd_entry(entry):
    job = plistlib.loads(entry("launchd").encode())
    assert job["WorkingDirectory"] == os.getcwd()
    assert job["StartCalendarInterval"][-2:] == [
        {"Weekday": 5, "Hour": 7, "Minute": 30},
        {"Day": 1, "Hour": 7, "Minute": 30},
    ]
