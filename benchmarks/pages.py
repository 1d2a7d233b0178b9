"""How soon the page of a 1,000-page report, and an index of 20,000 rows, respond in Chromium.

usage: python -m benchmarks.pages DATA.jsonl
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from benchmarks.common import corpus, measure
from summarizer.render.html import render_page


def main(path):
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        Path(folder, "report.txt").write_text(corpus(path, 500_000), encoding="utf-8")
        measure("-m", "jobs", "run", "report.txt", cwd=folder)
        rows = [
            {"id": f"{n}.pdf", "status": "done", "text": "An opening sentence. " * 8} for n in range(20_000)
        ]
        Path(folder, "index.html").write_text(
            "".join(render_page("index", title="", rows=rows, digest=None)), "utf-8"
        )
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()
        start = time.perf_counter()
        page.goto(Path(folder, "summaries/report.txt.html").as_uri())
        page.locator(".sentence").last.click()
        expect(page.locator("mark")).to_be_in_viewport()
        print(f"500,000 words: opened, clicked and highlighted in {time.perf_counter() - start:.2f} s")
        start = time.perf_counter()
        page.goto(Path(folder, "index.html").as_uri())
        page.fill("#search", "19999")
        expect(page.locator("#rows tr")).to_have_count(1)
        print(f"20,000 rows: opened and searched in {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main(sys.argv[1])
