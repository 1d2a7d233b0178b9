"""The one packer. It cuts a text into ranges that fit, at the best breaks on offer."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Protocol

from summarizer.document import Span, skip_space, trim

# A chunk may end early for a better break, but only in the last 40% of its size.
LEAST_FILL = 0.6
_WORD_START = re.compile(r"(?<=\s)\S")

# The offsets in (low, high] where a unit of some kind starts, in order.
Finder = Callable[[int, int], Sequence[int]]


class Ruler(Protocol):
    def count(self, start: int, end: int) -> int:
        """The exact size of a range."""

    def reach(self, start: int, size: int) -> int:
        """About where a range of `size` from `start` ends. A negative size reaches back."""


@dataclass(frozen=True)
class Breaks:
    """Where a strategy would cut, best kind first. The last kind is kept whole wherever it fits."""

    ranks: Sequence[Finder]


def among(offsets: Sequence[int]) -> Finder:
    return lambda low, high: offsets[bisect_right(offsets, low) : bisect_right(offsets, high)]


def seam_hash(text: str, offset: int) -> int:
    """A break's rank among its equals. It depends on nearby text alone, so edits elsewhere leave it be."""
    nearby = text[max(0, offset - 32) : offset + 32].encode(errors="replace")
    return int.from_bytes(blake2b(nearby, digest_size=8).digest())


@dataclass(frozen=True)
class Packer:
    """With `stable`, equal breaks are chosen by content; without it, chunks are filled."""

    text: str
    ruler: Ruler
    breaks: Breaks
    size: int
    overlap: int
    stable: bool

    def __iter__(self) -> Iterator[Span]:
        """Ranges that cover all but whitespace. Only a single character can exceed the size."""
        start, stop = trim(self.text, 0, len(self.text))
        fresh = start
        while fresh < stop:
            end = self._whole_units(start, fresh, stop)
            if end is None and start < fresh:
                start = fresh  # The overlap gives way before a sentence is cut.
                continue
            end = end or self._words_or_characters(start, stop)
            yield Span(start, end)
            fresh = skip_space(self.text, end)
            start = self._overlap_start(start, end) or fresh

    def _whole_units(self, start: int, fresh: int, stop: int) -> int | None:
        low, high = self._window(start)
        if high >= stop and self.ruler.count(start, stop) <= self.size:
            return stop
        for find in self.breaks.ranks:
            if end := self._first_fit(start, find(max(low, fresh), high), self.stable):
                return end
        return self._first_fit(start, self.breaks.ranks[-1](fresh, low), stable=False)

    def _words_or_characters(self, start: int, stop: int) -> int:
        low, high = self._window(start)
        words = [word.start() for word in _WORD_START.finditer(self.text, start + 1, high + 1)]
        late_words = words[bisect_right(words, low) :]
        return (
            self._first_fit(start, late_words, self.stable)
            or self._first_fit(start, words, stable=False)
            or self._first_fit(start, range(start + 1, min(high, stop) + 1), stable=False)
            or start + 1
        )

    def _window(self, start: int) -> tuple[int, int]:
        low = self.ruler.reach(start, int(LEAST_FILL * self.size))
        return low, skip_space(self.text, self.ruler.reach(start, self.size))

    def _first_fit(self, start: int, offsets: Sequence[int], stable: bool) -> int | None:
        if stable:
            offsets = sorted(offsets, key=lambda offset: seam_hash(self.text, offset))
        too_long = None
        for offset in reversed(offsets):
            if too_long and not stable and offset >= too_long:
                continue
            end = trim(self.text, start, offset).end
            if self.ruler.count(start, end) <= self.size:
                return end
            too_long = end
        return None

    def _overlap_start(self, start: int, end: int) -> int | None:
        if not self.overlap:
            return None
        low = max(start, self.ruler.reach(end, -self.overlap) - 1)
        offsets = (offset for find in self.breaks.ranks for offset in find(low, end - 1))
        return next((offset for offset in offsets if self.ruler.count(offset, end) <= self.overlap), None)
