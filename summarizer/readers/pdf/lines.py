"""A page's lines of text, with where and how they are set."""

import math
import re
from collections.abc import Iterator
from ctypes import c_double, create_string_buffer
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import pypdfium2.raw as pdfium

# PDFium writes U+FFFE for a hyphen that ends a line, and leaves out that line's end.
SOFT_HYPHEN = "\ufffe"
_LINE = re.compile(r"[^\s\ufffe](?:[^\r\n\ufffe]*[^\s\ufffe])?\ufffe?")
_NOTE_MARK = re.compile(r"(?<=[a-z)”’][.,;”’])\d{1,3}(?= |$)|(?<=[a-z]{3})\d{1,2}(?=[ .,]|$)")
_DIGIT = re.compile(r"\d")
_SPACES = re.compile(" +")
_LAM_ALEF = re.compile("[اأإآ]ل")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u06ff]")
# TeX's older fonts keep their ligatures at these codes, and name no characters for them.
_TEX_LIGATURES = {11: "ff", 12: "fi", 13: "fl", 14: "ffi", 15: "ffl"}
_ODD_GLYPH = re.compile("(?<=[a-zA-Z])[\x0b\x0c\x0e\x0f\ufffe↵](?=[a-z])")
_CELL_GAP_EMS = 1.2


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
    """Asks PDFium about a few characters of each line; asking about all would take ten times as long."""

    def __init__(self, text_page: Any, number: int) -> None:
        self._page = text_page.raw
        self._number = number
        self.text: str = text_page.get_text_range(errors="replace")
        self._indexes_match = len(self.text) == text_page.count_chars()
        self._astral = [match.start() for match in re.finditer("[\U00010000-\U0010ffff]", self.text)]
        self._is_right_to_left = bool(_RIGHT_TO_LEFT.search(self.text))
        self._mended: dict[int, str] = {}
        self._matrix = pdfium.FS_MATRIX()
        self._numbers = c_double(), c_double(), c_double(), c_double()

    def lines(self) -> list[Line]:
        self._mend_glyphs()
        lines: list[Line] = []
        for match in _LINE.finditer(self.text):
            line = self._line(*match.span())
            if lines and _goes_on(lines[-1], line):
                _extend(lines[-1], line)
            else:
                lines.append(line)
        return lines

    def _line(self, start: int, end: int, whole: bool = True) -> Line:
        middle = (start + end) // 2
        while self.text[middle].isspace():  # Spaces are PDFium's own, and have no font.
            middle -= 1
        first, inside, last = self._index(start), self._index(middle), self._index(end - 1)
        size, turn = self._size_and_turn(inside)
        (left, y), (right, last_y) = self._origin(first, turn), self._origin(last, turn)
        bold = self._is_bold(inside) and self._is_bold(first) and self._is_bold(last)
        if right < left:
            left, right = right, left
        line = Line(
            self._words(start, end, size),
            self._number,
            left,
            right + size / 2,
            min(y, last_y),
            size,
            bold,
            turn,
        )
        if whole and not self._is_right_to_left and self._may_have_gaps(line, first, last):
            edges = [start, *self._gaps(start, end, line), end + 1]
            if len(edges) > 2:
                spans = (_LINE.search(self.text, a, b - 1) for a, b in pairwise(edges))
                line.cells = tuple(self._line(*span.span(), whole=False) for span in spans if span)
        return line

    def _is_bold(self, index: int) -> bool:
        found: int = pdfium.FPDFText_GetFontWeight(self._page, index)
        if found > 0:
            return found > 520
        name = create_string_buffer(64)  # The standard fonts state no weight.
        pdfium.FPDFText_GetFontInfo(self._page, index, name, len(name), None)
        return b"Bold" in name.value

    def _words(self, start: int, end: int, size: float) -> str:
        changes = {i: text for i, text in self._mended.items() if start <= i < end} if self._mended else {}
        text = self.text[start:end]
        for mark in _NOTE_MARK.finditer(text) if _DIGIT.search(text) else ():
            at = start + mark.start()
            if self._size_and_turn(self._index(at))[0] < 0.85 * size:
                changes |= dict.fromkeys(range(at, start + mark.end()), "") | {at: f"[{mark[0]}]"}
        return "".join(changes.get(i, self.text[i]) for i in range(start, end)) if changes else text

    def _may_have_gaps(self, line: Line, first: int, last: int) -> bool:
        if line.right - line.left > 0.68 * line.size * len(line.text):
            return True
        count = pdfium.FPDFText_CountRects(self._page, first, last - first + 1)
        if count < 2 or line.turn:
            return bool(count > 1)
        left, top, right, bottom = self._numbers
        edge = math.inf
        for number in range(count):
            pdfium.FPDFText_GetRect(self._page, number, left, top, right, bottom)
            if left.value - edge > _CELL_GAP_EMS * line.size:
                return True
            edge = right.value
        return False

    def _gaps(self, start: int, end: int, line: Line) -> Iterator[int]:
        for space in _SPACES.finditer(self.text, start, end):
            before = self._origin(self._index(space.start() - 1), line.turn)[0]
            after = self._origin(self._index(space.end()), line.turn)[0]
            width = 0.55 if self.text[space.start() - 1] < "\u2e80" else 1
            if after - before > (_CELL_GAP_EMS + width) * line.size:
                yield space.end()

    def _mend_glyphs(self) -> None:
        for glyph in _ODD_GLYPH.finditer(self.text):
            at = glyph.start()
            code = 11 if glyph[0] == "↵" else pdfium.FPDFText_GetUnicode(self._page, self._index(at))
            if code in _TEX_LIGATURES or not pdfium.FPDFText_IsHyphen(self._page, self._index(at)):
                self._mended[at] = _TEX_LIGATURES.get(code, "\ufffd")
                self.text = f"{self.text[:at]}f{self.text[at + 1 :]}"
        # One glyph stands for both letters, and PDFium reverses them along with the line.
        for pair in _LAM_ALEF.finditer(self.text) if self._is_right_to_left else ():
            at = pair.start()
            if self._origin(self._index(at), 0) == self._origin(self._index(at + 1), 0):
                self._mended |= {at: pair[0][1], at + 1: pair[0][0]}

    def _index(self, offset: int) -> int:
        if self._indexes_match:
            return offset
        offset += sum(each < offset for each in self._astral)  # PDFium counts UTF-16 units.
        return int(pdfium.FPDFText_GetCharIndexFromTextIndex(self._page, offset))

    def _size_and_turn(self, index: int) -> tuple[float, int]:
        matrix = self._matrix
        pdfium.FPDFText_GetMatrix(self._page, index, matrix)
        size = abs(pdfium.FPDFText_GetFontSize(self._page, index)) * math.hypot(matrix.c, matrix.d)
        return size or 1, round(math.atan2(matrix.b, matrix.a) * 2 / math.pi) % 4

    def _origin(self, index: int, turn: int) -> tuple[float, float]:
        x, y, _, _ = self._numbers
        pdfium.FPDFText_GetCharOrigin(self._page, index, x, y)
        return upright(x.value, y.value, turn) if turn else (x.value, y.value)


def upright(x: float, y: float, turn: int) -> tuple[float, float]:
    return ((x, y), (y, -x), (-x, -y), (-y, x))[turn]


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
