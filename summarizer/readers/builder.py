"""Building a Document's text block by block, so that headings and pages get their offsets."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from summarizer.document import Document, Heading
from summarizer.words import one_line

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\ufeff\ufffe\uffff\ud800-\udfff]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")


def clean(text: str) -> str:
    return one_line(_LIGATURE.sub(lambda match: normalize("NFKC", match[0]), _INVISIBLE.sub("", text)))


class Builder:
    """Blocks are set apart by a blank line; the rows of a table, by a line end."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._parts: list[str] = []
        self._length = 0
        self._headings: list[Heading] = []
        self._page_marks: list[tuple[int, int]] = []
        self._last_row: tuple[object, int] | None = None
        # The page that the next text is on.
        self.page: int | None = None

    def paragraph(self, text: str) -> None:
        self.append(clean(text), "\n\n")

    def heading(self, text: str, level: int) -> None:
        if title := clean(text):
            self.append(title, "\n\n")
            self._headings.append(Heading(self._length - len(title), self._length, level, title))

    def preformatted(self, text: str) -> None:
        self.append(_INVISIBLE.sub("", text).strip("\n").rstrip(), "\n\n")

    def row(self, cells: Iterable[str], table: object) -> None:
        """`table` is anything that the rows of one table share."""
        if line := " | ".join(map(clean, cells)).rstrip(" |"):
            self.append(f"| {line} |", "\n" if self._last_row == (table, self._length) else "\n\n")
            self._last_row = table, self._length

    def include(self, document: Document, name: str) -> None:
        """Add another document's text and sections, without its pages."""
        self.append(document.text.rstrip(), "\n\n")
        shift = self._length - len(document.text.rstrip())
        self._headings += (
            h._replace(start=h.start + shift, end=h.end + shift, level=h.level + 1) for h in document.headings
        )
        self.warnings += (f"{name}: {warning}" for warning in document.warnings)

    def append(self, text: str, separator: str) -> None:
        """Add clean text as it is."""
        if not text:
            return
        separator = separator if self._parts else ""
        if self.page and (not self._page_marks or self._page_marks[-1][1] != self.page):
            self._page_marks.append((self._length + len(separator), self.page))
        self._parts += (separator, text)
        self._length += len(separator) + len(text)

    def document(self) -> Document:
        return Document(
            "".join(self._parts) + "\n",
            page_marks=tuple(self._page_marks),
            headings=tuple(self._headings),
            warnings=tuple(dict.fromkeys(self.warnings)),
        )
