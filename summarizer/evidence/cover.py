"""Choosing passages one by one, for as long as the next adds enough of the claim."""

import math
from collections.abc import Collection, Iterable
from itertools import pairwise

from summarizer.evidence.postings import Postings

MAX_SOURCES = 4

_NEAR = (-1, 1, -2, 2)
_SCORE_WORTH_CITING = 4.7
_GAIN_WORTH_CITING = 0.2


class Cover:
    """The search for one claim's passages. `hints` are favoured, but must hold some of the claim too."""

    def __init__(self, postings: Postings, terms: list[str], within: range, hints: Collection[int]) -> None:
        self.weights = postings.weights(terms)
        self._postings = postings
        self._within = within
        self._hints = hints
        self._missing = dict(self.weights)
        self._pairs = set(pairwise(terms))
        self._pair_count = max(1, len(self._pairs))
        self._chosen: list[int] = []
        self._held_by: dict[int, set[str]] = {}
        self._gains = self._candidates()
        self._best_share = max(self._gains.values(), default=0)

    def whole(self) -> list[int]:
        """The passages that each hold every term."""
        return [number for number in self._gains if len(self._held(number)) == len(self.weights)]

    def choose(self) -> list[int]:
        while self._gains:
            best_gain = max(self._gains.values())
            score, _, best = max((self._score(n, gain / best_gain), -n, n) for n, gain in self._gains.items())
            if self._chosen and score < _SCORE_WORTH_CITING and self._gains[best] < _GAIN_WORTH_CITING:
                break
            self._chosen.append(best)
            self._pairs -= set(pairwise(self._postings.terms[best]))
            self._missing = {term: w for term, w in self._missing.items() if term not in self._held(best)}
            self._gains = self._candidates() if len(self._chosen) < MAX_SOURCES else {}
        for number in list(self._chosen):  # A later choice may have made an earlier one needless.
            others = [other for other in self._chosen if other != number]
            if self._held(number) <= set().union(*map(self._held, others)):
                self._chosen = others
        return self._chosen

    def _candidates(self) -> dict[int, float]:
        """Passages that add something, with the weight that they add."""
        beside = [n + step for n in self._chosen for step in _NEAR if n + step in self._within]
        gains = {}
        for number in [*self._postings.search(self._missing, self._within), *self._hints, *beside]:
            held = self._held(number)
            # One word in common is chance, unless it is a figure, or a rare word right beside a source.
            if len(held) < min(2, len(self.weights)) and number not in self._hints:
                is_rare = number in beside and any(len(self._postings.holders(term)) <= 3 for term in held)
                if not (is_rare or (self._chosen and any(term[0].isdigit() for term in held))):
                    continue
            if gain := self._weight(held & self._missing.keys()):
                gains[number] = gain
        return gains

    def _score(self, number: int, relative_gain: float) -> float:
        """A logistic fit to people's choices of evidence, less its intercept. docs/tracing.md has the method."""
        held = self._held(number)
        around = held.union(*(self._held(number + step) for step in _NEAR if number + step in self._within))
        distance = min((abs(number - other) for other in self._chosen), default=math.inf)
        new = held & self._missing.keys()
        return (
            11.4 * math.fsum(self.weights[term] / len(self._postings.holders(term)) for term in new)
            + 2.7 * self._weight(around)
            + 1.8 * self._weight(self._missing)
            + 1.3 * self._weight(held) / self._best_share
            + 1.1 / math.sqrt(distance)
            + 0.9 * relative_gain
            + 0.8 * len(self._pairs.intersection(pairwise(self._postings.terms[number]))) / self._pair_count
            + 1.2 * (number in self._hints)
        )

    def _held(self, number: int) -> set[str]:
        if number not in self._held_by:
            self._held_by[number] = self.weights.keys() & self._postings.terms[number]
        return self._held_by[number]

    def _weight(self, terms: Iterable[str]) -> float:
        return math.fsum(map(self.weights.__getitem__, terms))  # Exact, so the same in any order.
