"""Plain text and Markdown, kept exactly as written."""

import io
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

import chardet

from summarizer.document import Document, Heading, Span, trim
from summarizer.errors import BinaryData, DocumentError
from summarizer.words import one_line

# Each starts with a line end, which is quick to find.
_STRUCTURE = re.compile(
    r"\n {0,3}+(?:(?P<fence>```|~~~)|(?P<hashes>#{1,6})[ \t\xa0]++(?P<title>.+)|(?P<rule>={3,}|-{3,})[ \t\r]*(?=\n|$))"
)
_UNDERLINED = re.compile(r"(?:\A|(?<=\n\n))[^\s|#-].{0,200}\n\Z")


def encoding_of(data: bytes) -> str:
    encoding = chardet.detect(data, max_bytes=len(data) or 1)["encoding"]
    if encoding is None:
        raise BinaryData("it is binary data, not text; check the file's type")
    return encoding.replace("ascii", "utf-8")  # `data` may be only the start of a stream.


def decode(data: bytes) -> str:
    """Text in any common encoding, with LF line ends and no byte-order mark."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding_of(data)).read()
    except UnicodeError as error:
        raise DocumentError(f"it is damaged text ({error}); save it again as UTF-8") from None


def read(data: bytes, name: str) -> Document:
    return from_text(decode(data), name)


def from_text(text: str, source: str = "") -> Document:
    return Document(text, source, headings=tuple(_headings(text)))


def code_blocks(text: str) -> Iterator[Span]:
    """Fenced code, with its fences. One that is never closed runs to the end."""
    return _fenced(text, _STRUCTURE.finditer(f"\n{text}"))


def _fenced(text: str, structure: Iterable[re.Match[str]]) -> Iterator[Span]:
    opening = None
    for match in structure:
        if match["fence"] and not opening:
            opening = match
        elif opening and match["fence"] == opening["fence"]:
            yield trim(text, opening.start(), _line_end(text, match.end() - 1))
            opening = None
    if opening:
        yield trim(text, opening.start(), len(text))


def _line_end(text: str, offset: int) -> int:
    end = text.find("\n", offset)
    return len(text) if end < 0 else end


def _headings(text: str) -> Iterator[Heading]:
    structure = list(_STRUCTURE.finditer(f"\n{text}"))
    code = [edge for block in _fenced(text, structure) for edge in block]
    for match in structure:
        start, end = match.start(), match.end() - 1
        if match["fence"] or bisect_right(code, start) % 2:
            continue
        if match["title"]:
            yield Heading(
                *trim(text, start, end), len(match["hashes"]), one_line(match["title"].rstrip("# \t\r"))[:200]
            )
        elif above := _UNDERLINED.search(text, max(0, start - 210), start):
            yield Heading(
                *trim(text, above.start(), end), 1 if "=" in match["rule"] else 2, one_line(above[0])
            )
