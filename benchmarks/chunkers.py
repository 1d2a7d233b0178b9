"""CPU time of cutting 3 MB at 512 cl100k_base tokens, as a multiple of one tiktoken pass; every chunk is recounted.

usage: python -m benchmarks.chunkers DATA.jsonl [DATA.jsonl ...] [--large]
Peers that are installed run too. --large adds 10 MB and 100 MB, to show that time is linear.
"""

import sys
import time
from contextlib import suppress

from benchmarks.common import records
from summarizer import chunk_text
from summarizer.tokens import load_encoding

SIZE = 512
ENCODER = load_encoding("cl100k_base")


def count(text):
    return len(ENCODER.encode_ordinary(text))


def ours(**options):
    return lambda text: [
        chunk.text for chunk in chunk_text(text, max_tokens=SIZE, encoding=ENCODER.name, **options)
    ]


def chunkers():
    """Those that cache their counts are built anew for each call, so that none starts warm."""
    yield "summarizer recursive", ours(overlap_ratio=0)
    yield "summarizer, 12% overlap", ours()
    with suppress(ImportError):
        import chonkie

        for kind in (chonkie.RecursiveChunker, chonkie.SentenceChunker):
            yield (
                f"chonkie {kind.__name__}",
                lambda text, kind=kind: [c.text for c in kind(ENCODER, chunk_size=SIZE)(text)],
            )
    with suppress(ImportError):
        import semchunk

        yield "semchunk", lambda text: semchunk.chunk(text, SIZE, lambda part: count(part))
    with suppress(ImportError):
        from langchain_text_splitters import RecursiveCharacterTextSplitter

        yield (
            "LangChain",
            RecursiveCharacterTextSplitter(
                chunk_size=SIZE, chunk_overlap=0, length_function=count
            ).split_text,
        )
    with suppress(ImportError):
        from llama_index.core.node_parser import SentenceSplitter

        yield (
            "LlamaIndex",
            SentenceSplitter(chunk_size=SIZE, chunk_overlap=0, tokenizer=ENCODER.encode_ordinary).split_text,
        )


def cpu_seconds(function, text):
    start = time.process_time()
    result = function(text)
    return time.process_time() - start, result


def main(paths):
    # No text comes twice, or a chunker that caches its counts would get the second for free.
    text = "\n\n".join(dict.fromkeys(record["text"] for path in paths for record in records(path)))[
        :3_000_000
    ]
    if len(text) < 3_000_000:
        sys.exit(f"the records hold only {len(text):,} characters; give more")
    for name, function in chunkers():
        # Taking turns, so that a busy moment slows both.
        rounds = [(cpu_seconds(count, text)[0], *cpu_seconds(function, text)) for _ in range(5)]
        ratio, sizes = (
            min(each[1] for each in rounds) / min(each[0] for each in rounds),
            list(map(count, rounds[0][2])),
        )
        print(
            f"{name:26} {ratio:5.2f} x  {len(sizes):5} chunks, {sum(size > SIZE for size in sizes)} over the limit"
        )
    for megabytes in (10, 100) if "--large" in sys.argv else ():
        seconds, _ = cpu_seconds(ours(), (text * 34)[: megabytes * 10**6])
        print(f"{megabytes} MB: {seconds / megabytes:.3f} s a megabyte")


if __name__ == "__main__":
    main([word for word in sys.argv[1:] if word != "--large"])
