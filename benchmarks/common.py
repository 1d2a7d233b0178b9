"""What the benchmarks share."""

import json
import re
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import psutil


def records(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").split("\n") if line]


def corpus(path, words):
    """The records' texts, joined and repeated as far as needed."""
    text = "\n\n".join(record["text"] for record in records(path)) + "\n\n"
    return "".join(islice(cycle(re.findall(r"\S+\s+", text)), words))


class Measured(NamedTuple):
    seconds: float
    peak_mb: float
    own_peak_mb: float
    own_cpu_seconds: float


def measure(*command, cwd=None, python=sys.executable):
    """Wall time and the peak memory of the largest process; then that, and CPU time, of the first alone."""
    out = Path(cwd or ".", "measured.out")
    start, peaks, cpu = time.perf_counter(), {}, 0
    with out.open("w") as file:
        process = psutil.Popen([python, *map(str, command)], stdout=file, stderr=file, cwd=cwd)
        family, looked_at = [process], 0
        while process.poll() is None:
            try:
                if time.perf_counter() - looked_at > 0.3:
                    family, looked_at = [process, *process.children(recursive=True)], time.perf_counter()
                cpu = sum(process.cpu_times()[:2])
                for each in family:
                    peaks[each.pid] = max(peaks.get(each.pid, 0), each.memory_info().rss / 2**20)
            except psutil.Error:
                pass
            time.sleep(0.02)
    seconds, text = time.perf_counter() - start, out.read_text()
    out.unlink()
    if process.returncode:
        sys.exit(f"{command} exited with {process.returncode}:\n{text[-2000:]}")
    return Measured(seconds, max(peaks.values()), peaks[process.pid], cpu)
