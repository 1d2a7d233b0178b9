"""Questions about a page's characters, by their offset in its text."""

import math
import re
from ctypes import c_double, create_string_buffer
from statistics import mode
from typing import Any

import pypdfium2.raw as pdfium


class Glyphs:
    """Each question is a call into PDFium, so callers ask about few characters."""

    def __init__(self, text_page: Any) -> None:
        self.text: str = text_page.get_text_range(errors="replace")
        self._owner, self._page = text_page, text_page.raw
        self._indexes_match = len(self.text) == text_page.count_chars()
        astral = () if self._indexes_match else re.finditer("[\U00010000-\U0010ffff]", self.text)
        self._astral = [match.start() for match in astral]
        self._matrix, self._box = pdfium.FS_MATRIX(), pdfium.FS_RECTF()
        self._numbers = c_double(), c_double(), c_double(), c_double()

    def size_and_turn(self, offset: int) -> tuple[float, int]:
        """In points, and in quarter turns from upright."""
        index, matrix = self._index(offset), self._matrix
        pdfium.FPDFText_GetMatrix(self._page, index, matrix)
        size = abs(pdfium.FPDFText_GetFontSize(self._page, index)) * math.hypot(matrix.c, matrix.d)
        turn = round(math.atan2(matrix.b, matrix.a) * 2 / math.pi) % 4 if matrix.b or matrix.a < 0 else 0
        return size or 1, turn

    def origin(self, offset: int, turn: int = 0) -> tuple[float, float]:
        """As if the page were turned to make the character upright."""
        x, y, _, _ = self._numbers
        pdfium.FPDFText_GetCharOrigin(self._page, self._index(offset), x, y)
        if not turn:
            return x.value, y.value
        return ((y.value, -x.value), (-x.value, -y.value), (-y.value, x.value))[turn - 1]

    def edges(self, offset: int) -> tuple[float, float]:
        pdfium.FPDFText_GetLooseCharBox(self._page, self._index(offset), self._box)
        return self._box.left, self._box.right

    def is_bold(self, offset: int) -> bool:
        index = self._index(offset)
        weight: int = pdfium.FPDFText_GetFontWeight(self._page, index)
        if weight > 0:
            return weight > 520
        name = create_string_buffer(64)  # The standard fonts state no weight.
        pdfium.FPDFText_GetFontInfo(self._page, index, name, len(name), None)
        return b"Bold" in name.value

    def is_hyphen(self, offset: int) -> bool:
        return bool(pdfium.FPDFText_IsHyphen(self._page, self._index(offset)))

    def widest_gap(self, start: int, end: int) -> float:
        """Between the runs of text that were drawn separately, in an upright line."""
        first = self._index(start)
        count = pdfium.FPDFText_CountRects(self._page, first, self._index(end - 1) - first + 1)
        left, top, right, bottom = self._numbers
        widest, edge = 0.0, math.inf
        for number in range(count if count > 1 else 0):
            pdfium.FPDFText_GetRect(self._page, number, left, top, right, bottom)
            widest, edge = max(widest, left.value - edge), right.value
        return widest

    def _index(self, offset: int) -> int:
        if self._indexes_match:
            return offset
        offset += sum(each < offset for each in self._astral)  # PDFium counts UTF-16 units.
        return int(pdfium.FPDFText_GetCharIndexFromTextIndex(self._page, offset))


def upright_glyphs(page: Any) -> Glyphs:
    """PDFium orders text as the page is shown, which scrambles a page whose text then lies on its side."""
    glyphs = Glyphs(page.get_textpage())
    samples = range(0, len(glyphs.text), 1 + len(glyphs.text) // 7)
    turns = [glyphs.size_and_turn(at)[1] for at in samples if not glyphs.text[at].isspace()]
    if turns and (rotation := 90 * mode(turns)) != page.get_rotation():
        page.set_rotation(rotation)
        return Glyphs(page.get_textpage())
    return glyphs
