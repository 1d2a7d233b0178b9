"""Two Dask workers against one, on copies of a folder's PDFs. Each size runs once to warm up, then is timed.

usage: python -m benchmarks.cluster FOLDER
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.common import measure
from benchmarks.pdf_speed import pdfs_with_text
from tests.dask_cluster import Cluster


def main(source):
    with tempfile.TemporaryDirectory() as folder, closing(Cluster(Path(folder, "cluster"))) as cluster:
        Path(folder, "in").mkdir()
        for path in pdfs_with_text(source):
            for copy in range(50):
                Path(folder, "in", f"{copy}-{path.name}").write_bytes(path.read_bytes())
        seconds = []
        for count in (1, 2):
            cluster.add_worker()
            for inputs in ("in/0-*", "in"):
                flags = ["--cluster", cluster.address, "--out", f"out-{count}-{len(inputs)}"]
                run = measure("-m", "jobs", "run", inputs, *flags, cwd=folder)
            seconds.append(run.seconds)
            print(f"{count} worker(s): {run.seconds:.1f} s")
    print(f"two are {seconds[0] / seconds[1]:.2f} times as fast as one")


if __name__ == "__main__":
    main(sys.argv[1])
