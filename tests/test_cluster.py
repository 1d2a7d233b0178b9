import asyncio
import os
import shutil
import signal
from contextlib import closing
from pathlib import Path

import pytest

from jobs.cluster import ClusterWorkers
from jobs.settings import Job
from summarizer.errors import DocumentError, RunStopped
from tests.conftest import ROOT, SMALL_WINDOW, files_in, free_port, start, wait_until, write
from tests.dask_cluster import Cluster
from tests.files import pdf
from tests.scripted import report


@pytest.fixture
def cluster(tmp_path):
    with closing(Cluster(tmp_path / "cluster")) as running:
        yield running


@pytest.mark.parametrize("model", ["builtin", "scripted"])
def test_results_equal_local_ones_though_a_worker_and_the_coordinator_are_killed(cluster, server, cli, model):
    for number in range(40):
        write(f"in/{number}.pdf", pdf(report(1500, seed=number)))
    write("in/bad.pdf", b"%PDF-1.7")
    command = ["run", "in", *SMALL_WINDOW, *(server.flags if model == "scripted" else [])]
    assert cli(*command, "--out", "local").code == 3
    doomed, _ = cluster.add_worker("--no-nanny"), cluster.add_worker("--no-nanny")
    with start(*command, "--cluster", cluster.address) as coordinator:
        for count, victim in ((3, doomed), (15, coordinator)):
            wait_until(lambda count=count: len(list(Path("summaries").glob("*.json"))) >= count)
            victim.kill()
        coordinator.communicate()
    assert coordinator.returncode == -9
    assert cli(*command, "--cluster", cluster.address).code == 3
    assert files_in("summaries") == files_in("local")


def kill_the_dask_worker():
    os.kill(os.getppid(), signal.SIGKILL)


def test_a_task_that_crashes_or_kills_its_workers_fails_alone(monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    with closing(Cluster(Path("strict").absolute())) as strict:
        strict.add_worker(PYTHONPATH=str(ROOT))

        async def together(workers):
            tasks = workers.run(os._exit, 9), workers.run(kill_the_dask_worker), workers.run(len, "abc")
            return await asyncio.gather(*tasks, return_exceptions=True)

        with closing(ClusterWorkers(Job.of({"cluster": strict.address}))) as workers:
            crashed, killer, innocent = asyncio.run(together(workers))
    assert isinstance(crashed, DocumentError)
    assert ("crashed" in str(crashed), "killed each Dask worker" in str(killer), innocent) == (True, True, 3)


@pytest.mark.parametrize("cause", ["cannot import summarizer", "has another version"])
def test_a_worker_without_our_very_package_is_an_error_in_mid_run_or_before_any_work(cluster, run, cause):
    shutil.copytree(ROOT / "jobs", "other/jobs")
    write("other/jobs/__init__.py", "raise ImportError('gone')" if "import" in cause else "# Changed.")
    first = cluster.add_worker("--no-nanny")
    with closing(ClusterWorkers(Job.of({"cluster": cluster.address}))) as workers:
        first.kill()
        cluster.add_worker(PYTHONPATH=str(Path("other").absolute()))
        with pytest.raises(RunStopped, match=f"that joined {cause}"):
            asyncio.run(workers.run(len, "abc"))
    ran = run(write("a.txt", "Sales fell."), "--cluster", cluster.address)
    assert (ran.code, ran.statuses) == (1, {})
    assert cause in ran.err


def test_a_scheduler_that_is_down_is_a_clear_error(run, monkeypatch):
    monkeypatch.setattr("jobs.cluster._CONNECT_SECONDS", 1)
    ran = run(write("a.txt", "Sales fell."), "--cluster", f"tcp://127.0.0.1:{free_port()}")
    assert ran.code == 1
    assert "cannot reach the Dask scheduler" in ran.err


@pytest.mark.parametrize("address", ["tls://127.0.0.1:{}", "foo://127.0.0.1:{}", "tcp://127.0.0.1:port"])
def test_a_wrong_address_or_a_missing_certificate_leaves_no_traceback(address):
    with start("run", write("a.txt", "Sales fell."), "--cluster", address.format(free_port())) as process:
        _, errors = process.communicate()
    assert (process.returncode, "cannot reach the Dask" in errors, "Traceback" in errors) == (1, True, False)


def test_plan_and_search_use_the_cluster_too(cluster, cli):
    cluster.add_worker()
    write("in/a.txt", report(3000))
    for command in (["plan", "in", *SMALL_WINDOW], ["search", "sales", "in"]):
        far = cli(*command, "--json", "--out", "far", "--cluster", cluster.address)
        assert (far.code, far.out) == (0, cli(*command, "--json").out)
