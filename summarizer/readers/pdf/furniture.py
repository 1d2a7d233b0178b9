"""Leaving out running headers, footers and page numbers, and nothing that only looks like them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from summarizer.readers.pdf.lines import Line
from summarizer.sentences import ends_sentence

_PAGE_NUMBER = re.compile(
    r"[-–—\s]*(?:(?:page|seite|página|p\.|第)\s*)?(?:\d{1,3}|[ivx]{1,5})\s*页?(?:\s*(?:of|/|von|de)\s*\d+)?[-–—\s]*",
    re.IGNORECASE,
)
_MOST_LINES_AT_AN_EDGE = 4


def without_furniture(pages: Sequence[list[Line]], body_size: float) -> list[list[Line]]:
    at_edges = [
        (line, list(_patterns(line, body_size))) for lines in pages for line in _at_edges(lines, body_size)
    ]
    places: dict[tuple[str, int], dict[int, Line]] = defaultdict(dict)
    for line, patterns in at_edges:
        for pattern in patterns:
            places[pattern, round(line.y / 6)][line.page] = line
    # A chapter's own header runs for a few pages only, but on pages close together.
    running = {
        (pattern, round(line.size))
        for (pattern, _), found in places.items()
        if sum(b - a <= 2 for a, b in pairwise(found)) >= (1 if len(pages) <= 4 else 2)
        for line in found.values()
    }
    furniture = {
        id(line)
        for line, patterns in at_edges
        if _is_page_number(line, body_size)
        or any((pattern, round(line.size)) in running for pattern in patterns)
    }
    return [[line for line in lines if id(line) not in furniture] or lines for lines in pages]


def _is_page_number(line: Line, body_size: float) -> bool:
    """A bare number far from its page's own may be a table's last figure; if it counts pages, that shows."""
    is_stray = line.text.isdecimal() and not -30 < int(line.text[:9]) - line.page < 3
    return bool(_PAGE_NUMBER.fullmatch(line.text)) and line.size < 1.3 * body_size and not is_stray


def _at_edges(lines: list[Line], body_size: float) -> Iterator[Line]:
    """The first and last few lines, where a gap sets them apart from the rest; and any set sideways."""
    if not lines:
        return
    turn = lines[len(lines) // 2].turn
    yield from (line for line in lines if line.turn != turn)
    rows = sorted((line for line in lines if line.turn == turn), key=lambda line: line.y)
    for edge in (rows[: _MOST_LINES_AT_AN_EDGE + 1], rows[::-1][: _MOST_LINES_AT_AN_EDGE + 1]):
        for count, (outer, inner) in enumerate(pairwise(edge), 1):
            if abs(outer.y - edge[0].y) > 5 * body_size:
                break
            gap = abs(outer.y - inner.y)
            if gap > 1.6 * body_size or (gap > outer.size and abs(outer.size - inner.size) > 0.1 * body_size):
                yield from edge[:count]


def _patterns(line: Line, body_size: float) -> Iterator[str]:
    """The line as it is, and with each number that may be counting pages made constant."""
    yield line.text
    # "Chapter 3" atop page 3 is a heading, and "Site 3 closed." is content.
    if ((line.size < 1.25 * body_size and not line.bold) or len(line.text) > 30) and not ends_sentence(
        line.text
    ):
        for number in re.finditer(r"\d{1,6}", line.text[:300]):
            yield f"{line.text[: number.start()]}<{int(number[0]) - line.page}>{line.text[number.end() :]}"
