"""How many joins between different reports `semantic` cuts at, and `recursive` with as many chunks.

usage: python -m benchmarks.joins DATA.jsonl      (500 words of each of 40 records, joined by a space)
"""

import sys
from itertools import accumulate

from benchmarks.common import records
from summarizer import chunk_text
from summarizer.sentences import split_sentences


def main(path):
    parts = []
    for record in records(path)[:40]:
        opening = " ".join(record["text"].split()[:500])
        parts.append(opening[: split_sentences(opening)[-2].end])
    text, joins = " ".join(parts), set(accumulate(len(part) + 1 for part in parts[:-1]))
    semantic = chunk_text(text, max_tokens=1000, overlap_ratio=0, strategy="semantic")
    by_size = (chunk_text(text, max_tokens=size, overlap_ratio=0) for size in range(100, 1000, 5))
    recursive = min(by_size, key=lambda chunks: abs(len(chunks) - len(semantic)))
    for name, chunks in (("semantic", semantic), ("recursive", recursive)):
        found = len(joins & {chunk.start_char for chunk in chunks})
        print(f"{name:10} {found} of {len(joins)} joins, with {len(chunks)} chunks")


if __name__ == "__main__":
    main(sys.argv[1])
