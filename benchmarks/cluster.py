"""Two Dask workers against one, on copies of a folder's PDFs. Each takes its best of three runs.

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
            command = "-m", "jobs", "run", "in", "--cluster", cluster.address, "--out"
            runs = [measure(*command, f"out-{count}-{turn}", cwd=folder).seconds for turn in range(3)]
            seconds.append(min(runs))
            print(f"{count} worker(s): {', '.join(f'{each:.1f} s' for each in runs)}")
    print(f"two are {seconds[0] / seconds[1]:.2f} times as fast as one")


if __name__ == "__main__":
    main(sys.argv[1])
