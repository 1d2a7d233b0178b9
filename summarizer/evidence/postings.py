"""Which passages hold which terms."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest

from summarizer.evidence.terms import terms_of

_CANDIDATES = 16
# Rare terms are looked up first, and the search stops here: common ones only rescore what was found.
_MOST_POSTINGS = 1500


class Postings:
    def __init__(self, passages: Sequence[str]) -> None:
        self.terms = [terms_of(passage) for passage in passages]
        self._holders: dict[str, list[int]] = {}
        for number, terms in enumerate(self.terms):
            for term in set(terms):
                self._holders.setdefault(term, []).append(number)

    def holders(self, term: str) -> list[int]:
        return self._holders.get(term, [])

    def weights(self, terms: Iterable[str]) -> dict[str, float]:
        """Each term's share of a claim: more for rare ones and for numbers."""
        weights = {}
        for term in terms:
            count = len(self.holders(term))
            # Many an unknown pair of Chinese characters merely straddles two words.
            kind = 1.4 if term[0].isdigit() else 0.35 if term[0] >= "\u2e80" and not count else 1
            weights[term] = kind * math.log(1 + len(self.terms) / (count + 1)) ** 0.7
        total = sum(weights.values()) or 1
        return {term: weight / total for term, weight in weights.items()}

    def share(self, weights: Mapping[str, float], passages: Iterable[int]) -> float:
        """The weight of the terms that these passages hold."""
        held = set(weights).intersection(term for number in passages for term in self.terms[number])
        return math.fsum(weights[term] for term in held)

    def search(self, weights: Mapping[str, float], within: range) -> list[int]:
        scores: dict[int, float] = defaultdict(float)
        left = _MOST_POSTINGS
        for term in sorted(weights, key=lambda term: len(self.holders(term))):
            numbers, weight = inside(self.holders(term), within), weights[term]
            if len(numbers) > left and scores:
                break
            left -= len(numbers)
            for number in numbers[:_MOST_POSTINGS]:
                scores[number] += weight
        return nlargest(_CANDIDATES, scores, key=scores.__getitem__)


def inside(numbers: list[int], within: range) -> list[int]:
    return numbers[bisect_left(numbers, within.start) : bisect_left(numbers, within.stop)]
