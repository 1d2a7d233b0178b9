"""A real Dask scheduler and workers, as processes on loopback."""

import os
import subprocess
import sys
from contextlib import suppress

import psutil

from tests.conftest import free_port, is_listening, wait_until

_LOOPBACK = [
    "--host",
    "127.0.0.1",
    "--protocol",
    "tcp://",
    "--no-dashboard",
    "--dashboard-address",
    "127.0.0.1:0",
]


class Cluster:
    def __init__(self, folder):
        self._folder, self._processes, port = folder, [], free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        self.scheduler = self._start("scheduler", "--port", str(port))
        wait_until(lambda: is_listening(port))

    def add_worker(self, *flags, **environment):
        """Returns once it has joined. It works in a folder of its own, as it would on another machine."""
        log = self._folder / f"{len(self._processes)}.log"
        worker = self._start(
            "worker", self.address, "--nthreads", "1", "--memory-limit", "0", *flags, **environment
        )
        wait_until(lambda: "Registered to" in log.read_text())
        return worker

    def _start(self, kind, *words, **environment):
        self._folder.mkdir(exist_ok=True)
        with (self._folder / f"{len(self._processes)}.log").open("w") as log:
            command = [sys.executable, "-m", "dask", kind, *words, *_LOOPBACK]
            process = subprocess.Popen(
                command, stdout=log, stderr=log, cwd=self._folder, env=os.environ | environment
            )
        self._processes.append(process)
        return process

    def close(self):
        for process in self._processes:
            with suppress(psutil.Error):
                for each in (*psutil.Process(process.pid).children(recursive=True), process):
                    each.kill()
            process.kill()
            process.wait()
