"""Text to sentence spans. A heading, a list item and a table row each stand alone; a wrapped line does not."""

import re
from collections.abc import Iterator
from itertools import pairwise

import sentencex

from summarizer.document import Span, skip_space, trim

# Anything longer is cited in parts: nobody checks a page-long quote.
MAX_SENTENCE_CHARACTERS = 1000
# The splitter is superlinear in a paragraph's length.
_WINDOW_CHARACTERS = 20_000
_LONGEST_QUOTE = 400
# The splitter would take "p < 0.05 ... n > 9" for one pair of brackets.
_MASKS = str.maketrans("\n\r<>", "  ==")
_PAIRED = re.compile(r"(?P<opens>(?<!\S)[\"'“‘«(\[{]|[「『（])|[\"”»()\[\]{}」』）“]|['’](?!\w)")

PARAGRAPH_BREAK = re.compile(r"\n(?:[^\S\n]*+\n)+|[\f\u2029]")
LIST_MARKER = re.compile(r"\s*(?:[-*+•◦▪●■–]|\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})[.)])\s+")
_BULLET = re.compile(r"\s*[-*+•◦▪●■]\s")
_STANDS_ALONE = re.compile(r" {0,3}(?:#{1,6}\s|```|~~~|[-=_*]{3,}\s*$)")
_ENDS_SENTENCE = re.compile(r"[.!?…。！？؟।۔։።][\"'”’»«“)\]）」』*_]*(?:\s?\[[\d,\s–-]+\]|\d{1,3})*$")
# The splitter takes these words for abbreviations even before a capital.
_MISSED_STOP = re.compile(r" (?:May|no|ill|art|min)\.\s+(?=[A-Z][a-z ])")
_INSIDE_A_WORD = re.compile(r"[.!?](?![A-Z][a-z])[!-~]")
_NUMBERED_TITLE = re.compile(r"\s*\d+(?:\.\d+)*\.\s+")


def ends_sentence(text: str) -> bool:
    tail = text[-24:]
    return bool(_ENDS_SENTENCE.search(tail)) and not re.search(r"\d\.\d{1,3}$", tail)


def without_marker(text: str) -> str:
    marker = LIST_MARKER.match(text)
    return text[marker.end() :] if marker else text


def is_row(line: str) -> bool:
    return " | " in line or line.lstrip().startswith("|") or line.strip().count("\t") > 1


def split_sentences(text: str, language: str = "en") -> list[Span]:
    """Ordered spans, free of outer whitespace, that together hold every other character."""
    return [
        part
        for paragraph in split_paragraphs(text)
        for unit in _units(text, paragraph)
        for sentence in _sentences(text, unit, language)
        for part in _parts(text, sentence)
    ]


def split_paragraphs(text: str) -> Iterator[Span]:
    start = 0
    for gap in PARAGRAPH_BREAK.finditer(text):
        yield Span(start, gap.start())
        start = gap.end()
    yield Span(start, len(text))


def _units(text: str, paragraph: Span) -> Iterator[Span]:
    """The runs of lines that a sentence may cross."""
    lines = text[paragraph.start : paragraph.end].split("\n")
    start = position = paragraph.start
    if len(lines) > 1:
        wrap_width = min(80, max(45, *map(_width, lines)))
        for line, following in pairwise(lines):
            position += len(line) + 1
            if not _is_wrapped(line.rstrip(), following, wrap_width):
                yield Span(start, position - 1)
                start = position
    yield Span(start, paragraph.end)


def _width(line: str) -> float:
    """Roughly the columns that a line takes: CJK characters count double."""
    return (len(line) + len(line.encode(errors="replace"))) / 2


def _is_wrapped(line: str, following: str, wrap_width: float) -> bool:
    if any(_STANDS_ALONE.match(each) or is_row(each) for each in (line, following)):
        return False
    if _BULLET.match(following):
        return False
    if LIST_MARKER.match(following) and (LIST_MARKER.match(line) or line.endswith((".", ":", ";"))):
        return False
    following = following.lstrip()
    if following[:1].islower():
        return True
    next_word = re.match(r"[!-\u2e7f]*", following[:40])
    return 0.7 * wrap_width <= _width(line) + len(next_word[0] if next_word else "") and len(line) < 200


def _sentences(text: str, unit: Span, language: str) -> Iterator[Span]:
    start, stop = unit
    head = text[start : min(stop, start + MAX_SENTENCE_CHARACTERS)]
    if is_row(head) or _STANDS_ALONE.match(head):
        yield unit
        return
    # The stop in "2. Findings" ends nothing.
    marker = LIST_MARKER.match(head) or _NUMBERED_TITLE.match(head)
    position = start + (marker.end() if marker else 0)
    while position < stop:
        window = text[position : min(stop, position + _WINDOW_CHARACTERS)]
        ends = [position + end for end in _inner_ends(window.translate(_MASKS), language)]
        for end in ends:
            yield Span(start, end)
            start = end
        # The window's last sentence may go on, so the next window starts with it.
        position = start if ends and position + len(window) < stop else position + len(window)
    yield Span(start, stop)


def _inner_ends(text: str, language: str, in_quotes: bool = False) -> list[int]:
    """Where each sentence but the last ends."""
    ends = {missed.end() for missed in _MISSED_STOP.finditer(text)}
    for found in sentencex.get_sentence_boundaries(language, text):
        start, end = found["start_index"], found["end_index"]
        ends.add(end)
        # The splitter never cuts inside quotes or brackets, however long, and a stray mark opens them too.
        if end - start > _LONGEST_QUOTE and not in_quotes and _PAIRED.search(text, start, end):
            bare = _PAIRED.sub(lambda mark: "X" if mark["opens"] else " ", found["text"])
            ends.update(start + inner for inner in _inner_ends(bare, language, in_quotes=True))
    return sorted(end for end in ends if end < len(text) and not _INSIDE_A_WORD.match(text, end - 1))


def _parts(text: str, sentence: Span) -> Iterator[Span]:
    start, end = trim(text, *sentence)
    while end - start > MAX_SENTENCE_CHARACTERS:
        low, high = start + MAX_SENTENCE_CHARACTERS // 2, start + MAX_SENTENCE_CHARACTERS
        cuts = (text.rfind(mark, low, high) + 1 for mark in ("\n", "; ", "；", ", ", "，", " "))
        cut = next(filter(None, cuts), high)
        yield trim(text, start, cut)
        start = skip_space(text, cut)
    if start < end:
        yield Span(start, end)
