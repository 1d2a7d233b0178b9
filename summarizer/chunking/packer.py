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
    """Where a strategy would cut."""

    # Best kind first. The last kind is kept whole wherever it fits.
    ranks: Sequence[Finder]
    # Where the subject changes: sections, pages, topics.
    parts: Sequence[int] = ()
    # A window of fixed size and step keeps its whitespace, and needs no better break than the last that fits.
    is_window: bool = False


def among(offsets: Sequence[int]) -> Finder:
    return lambda low, high: offsets[bisect_right(offsets, low) : bisect_right(offsets, high)]


def seam_hash(text: str, offset: int) -> int:
    """A break's rank among its equals. It depends on nearby text alone, so edits elsewhere leave it be."""
    nearby = text[max(0, offset - 32) : offset + 32].encode(errors="replace")
    return int.from_bytes(blake2b(nearby, digest_size=8).digest())


@dataclass(frozen=True)
class Packer:
    """For a tree, equal breaks are chosen by content, and small parts share a chunk, as each costs a request.

    Otherwise chunks are filled, and no chunk holds two parts.
    """

    text: str
    ruler: Ruler
    breaks: Breaks
    size: int
    overlap: int
    for_tree: bool

    def __iter__(self) -> Iterator[Span]:
        """Ranges that cover all but whitespace. Only a single character can exceed the size."""
        start = 0
        for stop in (*(() if self.for_tree else self.breaks.parts), len(self.text)):
            yield from self._pack(*self._trim(start, stop))
            start = stop

    def _pack(self, start: int, stop: int) -> Iterator[Span]:
        fresh, was_whole = start, True
        while fresh < stop:
            end = self._whole_units(start, fresh, stop)
            is_whole = end is not None
            # The overlap gives way before a sentence is cut.
            if not is_whole and (start == fresh or not was_whole):
                end = self._words_or_characters(start, fresh, stop)
            if end is None and start < fresh:
                start = fresh
                continue
            end, was_whole = end or start + 1, is_whole
            yield Span(start, end)
            fresh = end if self.breaks.is_window else skip_space(self.text, end)
            start = (fresh < stop and self._overlap_start(start, end, was_whole)) or fresh

    def _whole_units(self, start: int, fresh: int, stop: int) -> int | None:
        high = self._high(start, stop)
        if high == stop and self.ruler.count(start, stop) <= self.size:
            return stop
        if self.breaks.is_window:
            return self._first_fit(start, self.breaks.ranks[-1](fresh, high))
        low = min(high, max(fresh, self.ruler.reach(start, int(LEAST_FILL * self.size))))
        parts = among(self.breaks.parts)
        if self.for_tree and (
            end := self._first_fit(start, parts(low, high), True) or self._first_fit(start, parts(fresh, low))
        ):
            return end
        for find in self.breaks.ranks:
            if end := self._first_fit(start, find(low, high), self.for_tree):
                return end
        return self._first_fit(start, self.breaks.ranks[-1](fresh, low))

    def _words_or_characters(self, start: int, fresh: int, stop: int) -> int | None:
        high = self._high(start, stop)
        words = [] if self.breaks.is_window else self._words(fresh, high)
        late_words = words[bisect_right(words, self.ruler.reach(start, int(LEAST_FILL * self.size))) :]
        return (
            self._first_fit(start, late_words, self.for_tree)
            or self._first_fit(start, words)
            or self._first_fit(start, range(fresh + 1, high + 1))
        )

    def _words(self, low: int, high: int) -> list[int]:
        return [word.start() for word in _WORD_START.finditer(self.text, low + 1, high + 1)]

    def _high(self, start: int, stop: int) -> int:
        high = self.ruler.reach(start, self.size)
        return min(stop, high if self.breaks.is_window else skip_space(self.text, high))

    def _first_fit(self, start: int, offsets: Sequence[int], by_content: bool = False) -> int | None:
        """The end of the last range that fits, or of the one with the highest hash."""
        if by_content:
            offsets = sorted(offsets, key=lambda offset: seam_hash(self.text, offset))
        too_long = len(self.text) + 1
        for offset in reversed(offsets):
            if offset < too_long:
                end = self._trim(start, offset).end
                if self.ruler.count(start, end) <= self.size:
                    return end
                too_long = end
        return None

    def _overlap_start(self, start: int, end: int, was_whole: bool) -> int | None:
        if not self.overlap:
            return None
        earliest = self.ruler.reach(end, -self.overlap)
        if self.breaks.is_window:
            return max(start + 1, min(earliest, end))
        finders = self.breaks.ranks if was_whole else [self._words]
        offsets = (offset for find in finders for offset in find(max(start, earliest - 2), end - 1))
        return next((offset for offset in offsets if self.ruler.count(offset, end) <= self.overlap), None)

    def _trim(self, start: int, end: int) -> Span:
        return Span(start, end) if self.breaks.is_window else trim(self.text, start, end)
