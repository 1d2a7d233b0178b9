"""Each strategy says where a text may be cut, and which of those places are best."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from summarizer.chunking.packer import Breaks, Finder, among
from summarizer.chunking.rulers import TokenRuler
from summarizer.document import Document, Span, skip_space, trim
from summarizer.readers.text import code_blocks
from summarizer.sentences import PARAGRAPH_BREAK, ends_sentence, is_row, split_sentences
from summarizer.settings import Cutting
from summarizer.tokens import DEFAULT_ENCODING
from summarizer.words import language_of

# How much text the splitter is shown on either side of the stretch that we ask about.
_BEFORE_CHARACTERS, _AFTER_CHARACTERS = 60, 30
_UNWRAPPED_LINE_CHARACTERS = 200
_MAY_END_PARAGRAPH = re.compile(
    rf"\n(?:(?P<after_long_line>(?<=[^\n]{{{_UNWRAPPED_LINE_CHARACTERS}}}\n))|\s)\s*"
)
_PLAIN_STOP = re.compile(
    r"\.(?:(?<=[a-z]{5}\.)|(?<= [a-z]{4}\.)|(?<=[)\]%]\.)|(?<=\d{4}\.))(?<!approx\.) (?=[A-Z])"
)
_ANY_STOP = re.compile(r"[.!?\n\f\u0589-\uffff]")


@dataclass
class Strategies:
    document: Document
    cutting: Cutting
    fits: Callable[[int, int], bool]
    # What the caller has worked out anyway.
    all_sentences: Sequence[Span] | None = None
    token_ruler: TokenRuler | None = None

    def breaks(self) -> Breaks:
        strategy: Callable[[], Breaks] = getattr(self, self.cutting.strategy)
        return strategy()

    def recursive(self) -> Breaks:
        headings = among([heading.start for heading in self.document.headings])
        sentences = self._sentences() if self.all_sentences else self._sentences_nearby
        return Breaks([self._with_its_heading(find) for find in (headings, self._paragraphs, sentences)])

    def sentence(self) -> Breaks:
        return Breaks([self._sentences()])

    def markdown(self) -> Breaks:
        blocks = sorted([*code_blocks(self.document.text), *self._tables()])
        heading_before = {
            skip_space(self.document.text, each.end): each.start for each in self.document.headings
        }
        whole = _merged(
            [block for block in blocks if self.fits(heading_before.get(block.start, block.start), block.end)]
        )
        lines = (m.end() for a, b in blocks for m in re.compile(r"\n\s*+").finditer(self.document.text, a, b))
        units = among(sorted({*self._sentences()(0, len(self.document.text)), *lines}))

        def outside_blocks(find: Finder) -> Finder:
            return lambda low, high: [offset for offset in find(low, high) if not _is_inside(whole, offset)]

        parts = [each.start for each in self.document.headings if each.start not in heading_before]
        return Breaks(
            [self._with_its_heading(outside_blocks(find)) for find in (self._paragraphs, units)], parts
        )

    def page(self) -> Breaks:
        """A text's form feeds count as page breaks, as `pdftotext` writes them."""
        feeds = (feed.end() for feed in re.finditer("\f", self.document.text))
        return Breaks(
            self.recursive().ranks, [offset for offset, _ in self.document.page_marks] or list(feeds)
        )

    def semantic(self) -> Breaks:
        from summarizer.chunking.topics import topic_starts  # Needs the semantic extra.

        starts = topic_starts(self.document.text, self._sentence_spans, self.cutting)
        parts = self._with_its_heading(among(starts))(0, len(self.document.text))
        return Breaks(self.recursive().ranks, parts)

    def tokens(self) -> Breaks:
        ruler = self.token_ruler or TokenRuler(self.document.text, DEFAULT_ENCODING)
        return Breaks([among(ruler.offsets)], is_window=True)

    def characters(self) -> Breaks:
        return Breaks([lambda low, high: range(low + 1, high + 1)], is_window=True)

    @cached_property
    def _language(self) -> str:
        return language_of(self.document.text)

    @cached_property
    def _sentence_spans(self) -> Sequence[Span]:
        return self.all_sentences or split_sentences(self.document.text, self._language)

    def _sentences(self) -> Finder:
        return among([span.start for span in self._sentence_spans])

    def _sentences_nearby(self, low: int, high: int) -> list[int]:
        """Looks only where a cut is sought, and spares the splitter where a sentence plainly starts."""
        text, start = self.document.text, max(0, low - _BEFORE_CHARACTERS)
        plain = [stop.end() for stop in _PLAIN_STOP.finditer(text, max(0, low - 1), high + 1)]
        if plain or not _ANY_STOP.search(text, max(0, low - 4), high):
            return plain
        # Whether a line is wrapped shows only in the whole of it.
        start = text.rfind("\n", max(0, start - _UNWRAPPED_LINE_CHARACTERS), start) + 1 or start
        found = split_sentences(text[start : high + _AFTER_CHARACTERS], self._language) if low < high else []
        return [start + span.start for span in found if low < start + span.start <= high]

    def _paragraphs(self, low: int, high: int) -> list[int]:
        """After a blank line, or after a line so long that it must be a paragraph."""
        text, offsets = self.document.text, []
        position = low
        while position and text[position - 1].isspace():
            position -= 1
        for gap in _MAY_END_PARAGRAPH.finditer(text, position, high + 1):
            end, position = gap.span()
            if low < position <= high and (
                PARAGRAPH_BREAK.search(text, end, position)
                or (
                    gap["after_long_line"] is not None
                    and not text[position : position + 1].islower()
                    and ends_sentence(text[end - _UNWRAPPED_LINE_CHARACTERS : end].rstrip())
                )
            ):
                offsets.append(position)
        return offsets

    @cached_property
    def _led_by_heading(self) -> list[Span]:
        """Each heading, with the first character of what follows it."""
        text = self.document.text
        return [Span(each.start, skip_space(text, each.end) + 1) for each in self.document.headings]

    def _with_its_heading(self, find: Finder) -> Finder:
        if not (joined := self._led_by_heading):
            return find
        return lambda low, high: [n for n in find(low, high) if not _is_inside(joined, n)]

    def _tables(self) -> Iterator[Span]:
        for rows in re.finditer(r"(?:^[^\n|]*+\|.*+(?:\n|\Z))++", self.document.text, re.MULTILINE):
            if is_row(rows[0].partition("\n")[0]):
                yield trim(self.document.text, *rows.span())


def _merged(spans: list[Span]) -> list[Span]:
    """Without the tables that lie inside code."""
    kept: list[Span] = []
    for span in spans:
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
    return kept


def _is_inside(spans: Sequence[Span], offset: int) -> bool:
    index = bisect_right(spans, (offset, -1)) - 1
    return index >= 0 and offset < spans[index].end
