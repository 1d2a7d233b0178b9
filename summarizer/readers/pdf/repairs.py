"""What PDFium gets wrong about single characters. Each repair maps an offset to what should stand there."""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from summarizer.readers.pdf.glyphs import Glyphs
from summarizer.tokens import count_tokens

RIGHT_TO_LEFT = re.compile("[\u0590-\u06ff]")

_ODD_GLYPH = re.compile("[\x0b\x0c\x0e\x0f\ufffe↵](?=[a-z-])")
_LIGATURES = ("fi", "ff", "fl", "ffi", "ffl")
_LAM_ALEF = re.compile("[اأإآ]ل")
_SMALL_NUMBER = re.compile(r"\d(?<![\d(\[$-]\d)(?<!\d[.,]\d)\d{0,2}+(?=[ \r]|[.,] |$|[A-Z][a-z ])")
_BEFORE_NOTE_MARK = re.compile(r"(?:[a-z]{3} ?|[A-Za-z)”’][.,;”’] ?|\n|^)$")
_LETTERS = re.compile(r"[A-Za-zÀ-ÿ,.;]{2,}")
_WORD_GAP_EMS = 0.075


def repairs(glyphs: Glyphs) -> dict[int, str]:
    return dict([*_spaces(glyphs), *_ligatures(glyphs), *_lam_alefs(glyphs), *_note_marks(glyphs)])


def _ligatures(glyphs: Glyphs) -> Iterator[tuple[int, str]]:
    """Some fonts name no characters for them. The spelling that takes the fewest tokens is the real word."""
    text = glyphs.text
    for glyph in _ODD_GLYPH.finditer(text):
        at = glyph.start()
        if not glyphs.is_hyphen(at):
            head = re.split(r"[^A-Za-z]", text[max(0, at - 20) : at])[-1]
            tail = re.split(r"[^a-z]", text[at + 1 : at + 20])[0]
            costs = sorted((count_tokens(f" {head}{each}{tail}"), each) for each in _LIGATURES)
            yield at, "ff" if glyph[0] == "↵" else costs[0][1] if costs[0][0] < costs[1][0] else "\ufffd"


def _lam_alefs(glyphs: Glyphs) -> Iterator[tuple[int, str]]:
    """One glyph stands for both letters, and PDFium reverses them along with the line."""
    for pair in _LAM_ALEF.finditer(glyphs.text):
        at = pair.start()
        if glyphs.origin(at) == glyphs.origin(at + 1):
            yield from ((at, pair[0][1]), (at + 1, pair[0][0]))


def _note_marks(glyphs: Glyphs) -> Iterator[tuple[int, str]]:
    """A raised footnote number would read as part of the sentence, so it gets brackets."""
    text = glyphs.text
    for number in _SMALL_NUMBER.finditer(text):
        start, end = number.span()
        if not _BEFORE_NOTE_MARK.search(text, max(0, start - 4), start):
            continue
        opens_note = text[end : end + 1].isalpha()
        beside = end if opens_note else start - 2
        is_beside = beside >= 0 and not text[beside].isspace()
        if is_beside and glyphs.size_and_turn(start)[0] < 0.85 * glyphs.size_and_turn(beside)[0]:
            yield from ((offset, "") for offset in range(start, end))
            yield start, f"[{number[0]}]" + " " * opens_note


def _spaces(glyphs: Glyphs) -> Iterator[tuple[int, str]]:
    """PDFium sees no space in a narrow gap. A sample tells whether the page is set so tightly."""
    text, middle = glyphs.text, len(glyphs.text) // 2
    if not _is_tight(glyphs, middle):
        return
    for line in re.finditer(r"[^\r\n]+", text):
        gaps = [gap for run in _LETTERS.finditer(text, *line.span()) for gap in _gaps(glyphs, *run.span())]
        # Letters may all be spaced out, and only a gap beyond the usual one parts words.
        usual = max(0, median(gap for _, gap in gaps)) if gaps else 0
        yield from (
            (at, f" {text[at]}") for at, gap in gaps if gap > usual + _WORD_GAP_EMS and text[at].isalpha()
        )


def _is_tight(glyphs: Glyphs, middle: int) -> bool:
    text = glyphs.text
    if len(re.findall(r"[a-z]{20}", text)) > len(text) / 2000:
        return True
    spaces = re.finditer(r"[a-z] [a-z]", text[middle : middle + 120])
    starts = [middle + space.start() for space in spaces]
    size, turn = glyphs.size_and_turn(starts[0]) if starts else (1, 1)
    return not turn and median(glyphs.edges(at + 2)[0] - glyphs.edges(at)[1] for at in starts) < 0.21 * size


def _gaps(glyphs: Glyphs, start: int, end: int) -> Iterator[tuple[int, float]]:
    """The gap before each character but the first, in ems."""
    size, turn = glyphs.size_and_turn(start)
    edges = map(glyphs.edges, range(start, start if turn else end))
    return (
        (at, (after[0] - before[1]) / size) for at, (before, after) in enumerate(pairwise(edges), start + 1)
    )
