"""Finding the fewest passages that back a claim, and judging how well they do."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from heapq import nlargest
from itertools import pairwise
from typing import NamedTuple

from summarizer.evidence.cover import MAX_SOURCES, Cover
from summarizer.evidence.figures import has_stray_number
from summarizer.evidence.negation import negation_differs
from summarizer.evidence.postings import Postings, inside
from summarizer.evidence.terms import terms_of
from summarizer.result import Flag
from summarizer.sentences import without_marker
from summarizer.words import count_words, language_of

WEAK_SUPPORT = 0.42
_YEAR = re.compile(r"(?:19|20)\d\d")


class Evidence(NamedTuple):
    passages: list[int]
    support: float
    flags: list[Flag]


class Index:
    """Passages in reading order. Nothing is indexed until a claim is more than a copy of one."""

    def __init__(self, passages: Sequence[str]) -> None:
        self.passages = passages

    @cached_property
    def _postings(self) -> Postings:
        return Postings(self.passages)

    @cached_property
    def _copies(self) -> dict[str, list[int]]:
        copies = defaultdict(list)
        for number, passage in enumerate(self.passages):
            copies[without_marker(passage)].append(number)
        return dict(copies)

    @cached_property
    def _language(self) -> str:
        return language_of(" ".join(self.passages[:: 1 + len(self.passages) // 40]))

    def is_foreign(self, claims: Sequence[str]) -> bool:
        """Whether claims are in another language than the passages, so that their words prove nothing."""
        text = " ".join(claims)
        if all(claim in self._copies for claim in claims) or count_words(text) < 4:
            return False
        words = {term for term in terms_of(text) if not term[0].isdigit()}
        return (
            2 * sum(bool(self._postings.holders(word)) for word in words) < len(words)
            and language_of(text) != self._language
        )

    def find(
        self, claim: str, within: range | None = None, hints: Sequence[int] = (), foreign: bool = False
    ) -> Evidence:
        """`hints` are passages that a model's labels point to. They are checked, unless the claim is `foreign`."""
        within = range(len(self.passages)) if within is None else within
        copies = [
            hint for hint in hints if claim in (self.passages[hint], without_marker(self.passages[hint]))
        ]
        if copies := copies or inside(self._copies.get(claim, []), within):
            return Evidence(copies[:1], 1.0, [])
        terms = terms_of(claim)
        cover = Cover(self._postings, terms, within, hints)
        if foreign and hints:
            chosen = nlargest(
                MAX_SOURCES, dict.fromkeys(hints), key=lambda n: self._postings.share(cover.weights, [n])
            )
        elif whole := cover.whole():
            ranks = {
                n: (negation_differs(claim, [self.passages[n]]), n not in hints, len(self.passages[n]))
                for n in whole
            }
            chosen = [min(whole, key=ranks.__getitem__)]
        else:
            chosen = cover.choose()
        words = {term for term in terms if not term[0].isdigit()}
        least_shared = 0 if foreign else 2
        if not foreign and any(self._differs_in_a_figure(terms, words, number) for number in chosen):
            # That the claim's figure stands somewhere else, about something else, must not hide this.
            least_shared = max(3, (len(words) + 1) // 2)
            chosen = [n for n in chosen if len(words.intersection(self._postings.terms[n])) >= least_shared]
        support = round(self._postings.share(cover.weights, chosen), 2)
        quotes = [self.passages[number] for number in chosen]
        related = self._related(terms, words, chosen, least_shared)
        checks: dict[Flag, bool] = {
            "weak_support": not chosen or (support < WEAK_SUPPORT and not foreign),
            "number_not_in_source": has_stray_number(claim, quotes, related),
            "negation_differs": not foreign and negation_differs(claim, quotes),
        }
        return Evidence(sorted(chosen), support, [flag for flag, is_raised in checks.items() if is_raised])

    def _differs_in_a_figure(self, terms: list[str], words: set[str], number: int) -> bool:
        """Whether the passage has all the claim's words, and another figure where the claim has one."""
        held = self._postings.terms[number]
        pairs = [pair for pair in pairwise(terms) if not set(pair) <= set(held)]
        frames = {tuple(term if term in words else "" for term in pair) for pair in pairs}
        others = (
            tuple("" if term[0].isdigit() and term not in terms else term for term in pair)
            for pair in pairwise(held)
        )
        return len(words) > 2 and words <= set(held) and not frames.isdisjoint(others)

    def _related(
        self, terms: list[str], words: set[str], chosen: Sequence[int], least_shared: int
    ) -> Iterator[str]:
        """Where else a claim's number may rightly come from: beside its sources, or a passage on its subject."""
        everything = range(len(self.passages))
        yield from (
            self.passages[n + step] for n in chosen for step in (-1, 1, -2, 2) if n + step in everything
        )
        cited = {term for number in chosen for term in self._postings.terms[number]}
        # A year is often given once, in a title or a dateline; that will do unless the sources name another.
        any_year_will_do = not any(map(_YEAR.fullmatch, cited - set(terms)))
        for figure in set(terms) - words:
            any_will_do = any_year_will_do and _YEAR.fullmatch(figure)
            pairs = {pair for pair in pairwise(terms) if figure in pair and least_shared <= 2}
            for number in self._postings.holders(figure)[:100]:
                held = self._postings.terms[number]
                if (
                    any_will_do
                    or len(words.intersection(held)) >= least_shared
                    or not pairs.isdisjoint(pairwise(held))
                ):
                    yield self.passages[number]
        # A rounded figure is no term of the passage that has the exact one.
        for number in self._postings.search(self._postings.weights(sorted(words)), everything)[:4]:
            if len(words.intersection(self._postings.terms[number])) >= least_shared:
                yield self.passages[number]
