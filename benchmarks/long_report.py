"""Time and memory of `summarizer run` with the built-in model, on one report and on one ten times as long.

usage: python -m benchmarks.long_report DATA.jsonl
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.common import corpus, measure


def main(path):
    runs = []
    for words in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "report.txt").write_text(corpus(path, words), encoding="utf-8")
            runs.append(run := measure("-m", "jobs", "run", "report.txt", cwd=folder))
            print(
                f"{words:,} words: {run.seconds:.2f} s, worker {run.peak_mb:.0f} MB, main {run.own_peak_mb:.0f} MB"
            )
    print(f"ten times the text takes {runs[1].seconds / runs[0].seconds:.1f} times as long")


if __name__ == "__main__":
    main(sys.argv[1])
