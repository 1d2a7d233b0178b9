"""A page's lines of text, with where and how they are set."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from summarizer.readers.pdf.glyphs import Glyphs
from summarizer.readers.pdf.repairs import RIGHT_TO_LEFT, repairs

# PDFium writes U+FFFE for a hyphen that ends a line, and leaves out that line's end.
SOFT_HYPHEN = "\ufffe"
_LINE = re.compile(r"[^\s\ufffe](?:[^\r\n\ufffe]*[^\s\ufffe])?\ufffe?")
_SPACES = re.compile(" +")
_FIGURE = r" +[-(]?\$?\d[\d,.]*(?<=\d)%?\)?"
_FIGURES = re.compile(f"(?:{_FIGURE}){{3,}}+")
_CELL_GAP_EMS = 1.2
# A line narrower than this has no room for two columns of prose.
_NARROW_EMS = 22


@dataclass(slots=True)
class Line:
    """In points, as if the line were upright, with `y` counted up to its baseline."""

    text: str
    page: int
    left: float
    right: float
    y: float
    size: float
    bold: bool = False
    # Quarter turns from upright.
    turn: int = 0
    # Where wide gaps part the line: a table's cells, or columns that were drawn row by row.
    cells: tuple["Line", ...] = ()


class PageText:
    def __init__(self, glyphs: Glyphs, number: int) -> None:
        self._glyphs = glyphs
        self._number = number
        self._is_right_to_left = bool(RIGHT_TO_LEFT.search(glyphs.text))
        self._repairs = repairs(glyphs)
        self._repaired = sorted(self._repairs)
        # What is repaired is part of a word, and must not end a line.
        characters = list(glyphs.text) if self._repairs else []
        for offset in self._repaired:
            characters[offset] = "x"
        self._text = "".join(characters) or glyphs.text
        self._last_size = 0.0

    def lines(self) -> list[Line]:
        lines: list[Line] = []
        for match in _LINE.finditer(self._text):
            line = self._line(*match.span())
            if not self._is_right_to_left:
                line.cells = self._cells(line, *match.span())
            if lines and _goes_on(lines[-1], line):
                _extend(lines[-1], line)
            else:
                lines.append(line)
        return lines

    def _line(self, start: int, end: int) -> Line:
        glyphs, middle = self._glyphs, self._letter_near(start, (start + end) // 2)
        size, turn = glyphs.size_and_turn(middle)
        if size < self._last_size:  # It may be just this character that is small.
            others = (self._letter_near(start, start + (end - start) * n // 4) for n in (1, 3))
            size = max(size, *(glyphs.size_and_turn(offset)[0] for offset in others))
        self._last_size = size
        (left, y), (right, last_y) = glyphs.origin(start, turn), glyphs.origin(end - 1, turn)
        bold = glyphs.is_bold(middle) and glyphs.is_bold(start) and glyphs.is_bold(end - 1)
        text = self._text[start:end]
        if bisect_left(self._repaired, start) != bisect_left(self._repaired, end):
            text = "".join(map(self._repairs.get, range(start, end), text)).strip() or text
        if right < left:
            left, right = right, left
        return Line(text, self._number, left, right + size / 2, min(y, last_y), size, bold, turn)

    def _letter_near(self, start: int, offset: int) -> int:
        """Spaces are PDFium's own, and have no font."""
        while offset > start and self._text[offset].isspace():
            offset -= 1
        return offset

    def _cells(self, line: Line, start: int, end: int) -> tuple[Line, ...]:
        # A row of figures is one however narrow its gaps, and its cells need no measuring.
        if not line.text[-1].isalpha() and not line.text.endswith(" 000"):
            for figures in _FIGURES.finditer(line.text):
                if figures.end() == len(line.text):
                    texts = line.text[: figures.start()], *figures[0].split()
                    return tuple(
                        Line(text, line.page, line.left, line.left, line.y, line.size) for text in texts
                    )
        ems = (line.right - line.left) / line.size
        may_have_gaps = ems > 0.68 * len(line.text) or (
            ems > _NARROW_EMS
            and (line.turn or self._glyphs.widest_gap(start, end) > _CELL_GAP_EMS * line.size)
        )
        if not (edges := list(self._gaps(line, start, end)) if may_have_gaps else []):
            return ()
        spans = (_LINE.search(self._text, a, b) for a, b in pairwise([start, *edges, end]))
        return tuple(self._line(*span.span()) for span in spans if span)

    def _gaps(self, line: Line, start: int, end: int) -> Iterator[int]:
        for space in _SPACES.finditer(self._text, start, end):
            before = self._glyphs.origin(space.start() - 1, line.turn)[0]
            after = self._glyphs.origin(space.end(), line.turn)[0]
            width = 0.75 if self._text[space.start() - 1] < "\u2e80" else 1
            if after - before > (_CELL_GAP_EMS + width) * line.size:
                yield space.end()


def _goes_on(line: Line, following: Line) -> bool:
    """PDFium ends a line at a raised or lowered character."""
    size = max(line.size, following.size)
    is_level = abs(following.y - line.y) < 0.6 * size and line.turn == following.turn
    return is_level and -size < following.left - line.right < size and not (line.cells or following.cells)


def _extend(line: Line, following: Line) -> None:
    if len(following.text) > len(line.text):
        line.size, line.y = following.size, following.y
    line.text += following.text if following.text[0] in ",.;:)]" else f" {following.text}"
    line.right, line.bold = following.right, line.bold and following.bold
