"""The chunks that a tree starts from, measured as the numbered lines that a model is sent."""

from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import NamedTuple

from summarizer.budget import Budget
from summarizer.chunking.packer import Breaks, Packer, among, seam_hash
from summarizer.document import Document, Span, skip_space
from summarizer.errors import NotADocument
from summarizer.prompts import Line, label_tokens, lines_tokens, make_line
from summarizer.sentences import split_paragraphs, split_sentences
from summarizer.words import language_of


class Leaf(NamedTuple):
    span: Span
    lines: list[Line]
    seam: int


def cut_leaves(document: Document, budget: Budget) -> list[Leaf]:
    text = document.text
    sentences = split_sentences(text, language_of(text))
    if not sentences:
        raise NotADocument("it holds no text; check that this is the right file")
    ruler = _LineRuler(text, sentences)
    after_heading = {skip_space(text, heading.end) for heading in document.headings}
    ranks = (
        [heading.start for heading in document.headings],
        [skip_space(text, paragraph.start) for paragraph in split_paragraphs(text)],
        [sentence.start for sentence in sentences],
    )
    breaks = Breaks([among([offset for offset in rank if offset not in after_heading]) for rank in ranks])
    spans = Packer(text, ruler, breaks, budget.text_tokens, budget.overlap_tokens, stable=True)
    return [Leaf(span, ruler.lines(*span), seam_hash(text, span.end)) for span in spans]


class _LineRuler:
    def __init__(self, text: str, sentences: list[Span]) -> None:
        self._text = text
        self._sentences = sentences
        self._lines = [make_line(text[span.start : span.end], span) for span in sentences]
        self._totals = [0, *accumulate(line.tokens + label_tokens(1) for line in self._lines)]

    def lines(self, start: int, end: int) -> list[Line]:
        first = bisect_right(self._sentences, start, key=lambda span: span.end)
        last = bisect_left(self._sentences, end, key=lambda span: span.start)
        lines = self._lines[first:last]
        for edge in {first, last - 1}:
            whole = self._sentences[edge]
            part = Span(max(start, whole.start), min(end, whole.end))
            if part != whole:
                lines[edge - first] = make_line(self._text[part.start : part.end], part)
        return lines

    def count(self, start: int, end: int) -> int:
        return lines_tokens(self.lines(start, end))

    def reach(self, start: int, size: int) -> int:
        """Treats a sentence's tokens as evenly spread over its characters."""
        index = min(bisect_left(self._sentences, start, key=lambda span: span.end), len(self._lines) - 1)
        span, (before, after) = self._sentences[index], self._totals[index : index + 2]
        target = size + before + (after - before) * max(0, start - span.start) / (span.end - span.start)
        if not 0 < target < self._totals[-1]:
            return 0 if target <= 0 else len(self._text)
        index = bisect_right(self._totals, target) - 1
        span, (before, after) = self._sentences[index], self._totals[index : index + 2]
        return span.start + int((span.end - span.start) * (target - before) / (after - before))
