"""A document's text, and where an offset lies in it."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple


class Span(NamedTuple):
    """A half-open range of Unicode code points."""

    start: int
    end: int


class Heading(NamedTuple):
    start: int
    end: int
    level: int
    title: str


@dataclass(frozen=True)
class Document:
    """Clean text. Every offset in the package counts in `text`, so nothing may change it."""

    text: str
    source: str = ""
    sha256: str = ""
    # (offset, page) wherever the page changes. A footnote may follow a paragraph that ends a page later.
    page_marks: tuple[tuple[int, int], ...] = ()
    headings: tuple[Heading, ...] = ()
    warnings: tuple[str, ...] = ()

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def page_at(self, offset: int) -> int | None:
        index = bisect_right(self.page_marks, offset, key=lambda mark: mark[0])
        return self.page_marks[index - 1][1] if index else None

    def section_at(self, offset: int) -> str | None:
        index = bisect_right(self.headings, offset, key=lambda heading: heading.start)
        return self.headings[index - 1].title if index else None

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]


_VISIBLE = re.compile(r"\S")


def skip_space(text: str, offset: int) -> int:
    """The first offset from `offset` on that holds no whitespace, or the text's length."""
    match = _VISIBLE.search(text, offset)
    return match.start() if match else len(text)


def trim(text: str, start: int, end: int) -> Span:
    """The range without the whitespace at its ends; empty if it holds nothing else."""
    piece = text[start:end].lstrip()
    start = end - len(piece)
    return Span(start, start + len(piece.rstrip()))
