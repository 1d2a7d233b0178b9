"""Time and memory over many small files, and a re-run with nothing changed.

usage: python -m benchmarks.scale builtin|scripted|cluster COUNT [COUNT ...]
`scripted` is a server that answers at once; `cluster` is the built-in model on two Dask workers.
"""

import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.common import measure
from tests.dask_cluster import Cluster
from tests.scripted import Server, report


@contextmanager
def flags_for(kind, folder):
    if kind == "scripted":
        with Server() as server:
            yield [*server.flags, "--context-tokens", 3000, "--concurrency", 64]
    elif kind == "cluster":
        with closing(Cluster(Path(folder, "cluster"))) as cluster:
            cluster.add_worker()
            cluster.add_worker()
            yield ["--cluster", cluster.address]
    else:
        yield ["--model", kind]


def main(kind, *counts):
    for count in map(int, counts):
        with tempfile.TemporaryDirectory() as folder, flags_for(kind, folder) as flags:
            for number in range(count):
                path = Path(folder, f"in/{number // 1000}/{number}.txt")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(report(200, seed=number))
            first, again = (measure("-m", "jobs", "run", "in", *flags, cwd=folder) for _ in range(2))
        print(
            f"{count:,} documents: {first.seconds:.1f} s ({1000 * first.seconds / count:.2f} ms each), "
            f"largest process {first.peak_mb:.0f} MB; coordinator {first.own_peak_mb:.0f} MB and "
            f"{1000 * first.own_cpu_seconds / count:.2f} ms of CPU each; re-run {again.seconds:.1f} s"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
