"""Plain text and Markdown, kept exactly as written."""

import io
import re
from collections.abc import Iterator

import chardet

from summarizer.document import Document, Heading, trim
from summarizer.errors import DocumentError

_STRUCTURE = re.compile(
    r"^ {0,3}(?P<fence>```|~~~)"
    r"|^ {0,3}(?P<hashes>#{1,6})[ \t]+(?P<title>\S.*)"
    r"|(?:\A|(?<=\n\n))(?P<underlined>[^\s|#-].{0,200})\n(?P<rule>={3,}|-{3,})[ \t]*$",
    re.MULTILINE,
)


def encoding_of(data: bytes) -> str:
    encoding = chardet.detect(data, max_bytes=len(data) or 1)["encoding"]
    if encoding is None:
        raise DocumentError("it is binary data, not text; check the file's type")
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


def _headings(text: str) -> Iterator[Heading]:
    open_fence = None
    for match in _STRUCTURE.finditer(text):
        if match["fence"] and open_fence in (None, match["fence"]):
            open_fence = None if open_fence else match["fence"]
        elif not open_fence:
            level = len(match["hashes"] or "") or (1 if "=" in match["rule"] else 2)
            title = (match["title"] or match["underlined"]).rstrip("# \t")
            yield Heading(*trim(text, *match.span()), level, title[:200])
