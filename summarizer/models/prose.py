"""Which sentences could stand in a summary: not headings, contents, references, code or fragments."""

import re
from bisect import bisect_right
from collections.abc import Mapping

from summarizer.document import Document, Span
from summarizer.readers.text import code_blocks
from summarizer.sentences import ends_sentence, is_row, without_marker
from summarizer.words import count_words

_BACK_MATTER = re.compile(
    r"[#\s\d.]*(?:references?|bibliography|works cited|literature cited|(?:table of )?contents|index|footnotes"
    r"|endnotes|acknowledge?ments?|literatur(?:verzeichnis)?|inhaltsverzeichnis|références|bibliographie"
    r"|referencias|参考文献|目录|目次)\W*",
    re.IGNORECASE,
)
_NOT_PROSE = re.compile(
    r"\. ?\. ?\. ?\.|\.\.\.\s*\d+$|https?://|www\.|\bdoi:|\bet al\.,? \d{4}\.$|\bpp\. ?\d|\d+\(\d+\): ?\d+"
    r"|©|[Aa]ll rights reserved|^\[\d+\]|^(?:See|Cf\.|Source:|Id\.|Ibid) |^(?:Table|Figure|Fig\.) ?\d+[.:]"
    r"|^[A-Z][\w-]+, [A-Z]\.[ ,A-Z]|^#|^[,;:.…)\]]"
)
_LEAST_WORDS = 5


def prose_lines(document: Document, lines: Mapping[Span, str]) -> list[Span]:
    """The best kind of line that the document has, in order. A bare table or list still gets a summary."""
    heading_edges = [edge for heading in document.headings for edge in (heading.start, heading.end)]
    code_edges = [edge for block in code_blocks(document.text) for edge in block]
    body, in_back_matter = [], False
    for span in sorted(lines):
        text = lines[span]
        if _BACK_MATTER.fullmatch(text):
            in_back_matter = True
        elif bisect_right(heading_edges, span.start) % 2 or (
            in_back_matter and _ends_back_matter(document, span, text)
        ):
            in_back_matter = False
        elif not in_back_matter and bisect_right(code_edges, span.start) % 2 == 0:
            body.append(span)
    sentences = [span for span in body if _is_sentence(lines[span])]
    # Some writers and languages use no capitals or stops; then neither can be asked for.
    whole = [span for span in sentences if _is_whole(lines[span])]
    if len(whole) >= min(5, 0.1 * len(sentences)):
        sentences = whole
    long_enough = [span for span in sentences if count_words(lines[span]) >= _LEAST_WORDS]
    with_words = [span for span in body if any(map(str.isalnum, lines[span]))]
    rows = [span for span in with_words if is_row(lines[span])]
    return long_enough or rows or sentences or with_words or sorted(lines)


def _ends_back_matter(document: Document, span: Span, text: str) -> bool:
    """Without marked headings, a short line on its own with no figure or stop starts the next section."""
    on_its_own = document.text.startswith("\n", span.end) and document.text[span.start - 1] in "\n\t"
    return on_its_own and len(text) < 60 and not re.search(r"[\d.,]", text)


def _is_sentence(text: str) -> bool:
    return not (is_row(text) or _NOT_PROSE.search(text)) and 2 * sum(map(str.isalpha, text)) > len(text)


def _is_whole(text: str) -> bool:
    text = without_marker(text)
    return (
        ends_sentence(text)
        and not text.partition(" ")[0].islower()
        and not text.isupper()
        and not text.endswith(("?", "？"))
        and text.count("(") == text.count(")")
        and text.count("“") + text.count('"') % 2 <= text.count("”") + text.count("„")
        and not re.search(r"\b(?:et al|e\.g|i\.e|vs?|No|Fig)\.$|[\u4e00-\u9fff] ?\d+\.$", text)
    )
