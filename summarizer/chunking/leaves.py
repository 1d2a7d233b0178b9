"""The chunks that a tree starts from, measured as the numbered lines that a model is sent."""

from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import NamedTuple

from summarizer.budget import Budget
from summarizer.chunking.packer import Packer, seam_hash
from summarizer.chunking.strategies import Strategies
from summarizer.document import Document, Span, trim
from summarizer.errors import DocumentError, NotADocument
from summarizer.prompts import Line, label_tokens, lines_tokens, make_line
from summarizer.sentences import split_sentences
from summarizer.words import language_of

MAX_CHARACTERS = 50_000_000


class Leaf(NamedTuple):
    span: Span
    lines: list[Line]
    seam: int


def cut_leaves(document: Document, budget: Budget) -> list[Leaf]:
    text = document.text
    if len(text) > MAX_CHARACTERS:
        raise DocumentError(f"its text is over the limit of {MAX_CHARACTERS:,} characters; split it")
    sentences = split_sentences(text, language_of(text))
    if not sentences:
        raise NotADocument("it holds no text; check that this is the right file")
    ruler = _LineRuler(text, sentences)
    size = budget.text_tokens
    breaks = Strategies(document, budget.cutting, lambda a, b: ruler.count(a, b) <= size, sentences).breaks()
    spans = (
        trim(text, *span) for span in Packer(text, ruler, breaks, size, budget.overlap_tokens, for_tree=True)
    )
    return [
        Leaf(span, ruler.lines(*span), seam_hash(text, span.end)) for span in spans if span.start < span.end
    ]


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
        for edge in {first, last - 1} if lines else ():
            whole = self._sentences[edge]
            part = trim(self._text, max(start, whole.start), min(end, whole.end))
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
