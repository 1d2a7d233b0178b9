"""Evidence F1 and `weak_support` on labelled claims; the other flags on authors' own summaries; and speed.

usage: python -m benchmarks.evidence WICE.jsonl [SUMMARIES.jsonl ...] [--show]
"""

import re
import sys
import time
from bisect import bisect_right
from collections import Counter
from statistics import mean

from benchmarks.common import corpus, records
from summarizer import find_sources
from summarizer.evidence.index import Index
from summarizer.sentences import split_sentences
from summarizer.words import one_line


def f1(record, sentence):
    starts = [gap.end() for gap in re.finditer(r"\n\s*\n", record["text"])]

    def units(spans):
        return {n for a, b in spans for n in range(bisect_right(starts, a), bisect_right(starts, b - 1) + 1)}

    cited = units((source.start, source.end) for source in sentence.sources)
    return max(2 * len(cited & gold) / (len(cited) + len(gold)) for gold in map(units, record["evidence"]))


def sentences(text):
    return [one_line(text[start:end]) for start, end in split_sentences(text)]


def labelled_claims(path):
    traced = [(record, find_sources([record["claim"]], record["text"])[0]) for record in records(path)]
    scores = [
        f1(record, found)
        for record, found in traced
        if record["label"] != "not_supported" and record["evidence"]
    ]
    print(f"evidence F1 {100 * mean(scores):.1f} over {len(scores)} claims")
    for label in ("supported", "partially_supported", "not_supported"):
        group = [found for record, found in traced if record["label"] == label]
        print(f"  {label}: {rates(group)}")


def rates(traced):
    counts = Counter(flag for sentence in traced for flag in sentence.flags)
    return f"{len(traced)} sentences; " + ", ".join(
        f"{flag} {n / len(traced):.1%} ({n})" for flag, n in sorted(counts.items())
    )


def own_summaries(path, show):
    traced = [
        each
        for record in records(path)
        for each in find_sources(sentences(record["summary"]), record["text"])
    ]
    print(f"{path}: {rates(traced)}")
    for sentence in traced if show else ():
        if set(sentence.flags) - {"weak_support"}:
            print(sentence.flags, sentence.text, *(f"\n    {source.quote}" for source in sentence.sources))


def planted_errors(path):
    """Sentences of the source itself, with one figure changed or a "not" put in or taken out."""
    changes = {
        "number_not_in_source": [(r"(?<= )\d{2,3}(?=[ %])", lambda match: str(int(match[0]) * 3 + 7))],
        "negation_differs": [
            (r"\b(was|were|is|are) not ", r"\1 "),
            (r"^(?!.*\bno)(.*?\b(?:was|were)) ", r"\1 not "),
        ],
    }
    for flag, edits in changes.items():
        traced = []
        for record in records(path):
            edited = (
                [re.sub(*edit, s, count=1) for s in sentences(record["text"]) if re.search(edit[0], s)]
                for edit in edits
            )
            traced += find_sources([claim for claims in edited for claim in claims[:3]], record["text"])
        print(
            f"  planted errors: {flag} catches {mean(flag in each.flags for each in traced):.0%} of {len(traced)}"
        )


def speed(path):
    claims = [claim for record in records(path)[:30] for claim in sentences(record["summary"])]
    start = time.perf_counter()
    index = Index(sentences(corpus(path, 100_000)))
    index.find("Builds the index.")
    indexed = time.perf_counter()
    for claim in claims:
        index.find(claim)
    milliseconds = 1000 * (time.perf_counter() - indexed) / len(claims)
    print(f"100,000 words: {indexed - start:.2f} s to index, {milliseconds:.2f} ms a sentence")


if __name__ == "__main__":
    wice, *others = (word for word in sys.argv[1:] if word != "--show")
    labelled_claims(wice)
    for other in others:
        own_summaries(other, "--show" in sys.argv)
        planted_errors(other)
    if others:
        speed(others[-1])
