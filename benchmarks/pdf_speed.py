"""Reading PDFs beside bare pypdfium2 text extraction, and the memory that 1,000 pages take.

usage: python -m benchmarks.pdf_speed FOLDER      (scans and locked files are left out)
"""

import sys
import tempfile
import timeit
from itertools import cycle
from pathlib import Path

import pypdfium2

from benchmarks.common import measure
from summarizer import read


def bare(path):
    return "".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path))


def pdfs_with_text(folder):
    for path in sorted(Path(folder).glob("*.pdf")):
        try:
            if bare(path).strip():
                yield path
        except pypdfium2.PdfiumError:
            pass


def main(folder):
    paths, totals = list(pdfs_with_text(folder)), [0, 0]
    for path in paths:
        times = [
            min(timeit.repeat(lambda r=reader, p=path: r(p), number=1, repeat=9)) for reader in (read, bare)
        ]
        totals = [total + each for total, each in zip(totals, times, strict=True)]
        print(f"  {path.name}: {times[0] / times[1]:.1f} x")
    print(f"all {len(paths)}: {totals[0]:.2f} s, {totals[0] / totals[1]:.1f} x bare extraction")
    book, sources = pypdfium2.PdfDocument.new(), cycle(paths)
    while len(book) < 1000:
        book.import_pages(pypdfium2.PdfDocument(next(sources)))
    with tempfile.TemporaryDirectory() as temporary:
        book.save(Path(temporary, "book.pdf"))
        run = measure("-m", "jobs", "run", "book.pdf", cwd=temporary)
    print(f"a run on {len(book):,} pages: {run.seconds:.1f} s, largest process {run.peak_mb:.0f} MB")


if __name__ == "__main__":
    main(sys.argv[1])
