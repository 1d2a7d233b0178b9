"""Finding the fewest passages that hold a claim's words."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from heapq import nlargest
from typing import NamedTuple

from summarizer.result import Flag
from summarizer.words import STOP_WORDS, split_words, stem

MAX_SOURCES = 4


class Evidence(NamedTuple):
    passages: list[int]
    support: float
    flags: list[Flag]


def terms_of(text: str) -> set[str]:
    return {stem(word) for word in split_words(text) if word not in STOP_WORDS}


class Index:
    def __init__(self, passages: Sequence[str]) -> None:
        self.passages = passages

    @cached_property
    def _postings(self) -> dict[str, list[int]]:
        postings = defaultdict(list)
        for number, passage in enumerate(self.passages):
            for term in terms_of(passage):
                postings[term].append(number)
        return dict(postings)

    def find(self, claim: str, within: range | None = None, hints: Collection[int] = ()) -> Evidence:
        within = range(len(self.passages)) if within is None else within
        for hint in hints:
            if claim in self.passages[hint]:
                return Evidence([hint], 1.0, [])
        held: dict[int, set[str]] = defaultdict(set)
        weights = {}
        for term in sorted(terms_of(claim)):
            numbers = self._postings.get(term, [])
            weights[term] = math.log(1 + len(self.passages) / (1 + len(numbers)))
            for number in numbers[bisect_left(numbers, within.start) : bisect_left(numbers, within.stop)]:
                held[number].add(term)
        total, left = sum(weights.values()), set(weights)
        chosen: list[int] = []

        def gain(number: int) -> float:
            return math.fsum(weights[term] for term in held[number] & left) / total

        candidates = nlargest(30, held, key=gain) + [hint for hint in hints if hint in held]
        while candidates and len(chosen) < MAX_SOURCES:
            best = max(candidates, key=lambda n: (gain(n), n in hints, -len(self.passages[n])))
            if gain(best) < 0.1:
                break
            chosen.append(best)
            left -= held[best]
        support = 1 - math.fsum(weights[term] for term in left) / total if chosen else 0
        return Evidence(sorted(chosen), round(max(0, support), 2), ["weak_support"] if support < 0.4 else [])
