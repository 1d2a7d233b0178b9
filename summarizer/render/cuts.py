"""A page that shows a text with its cuts and overlaps."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from summarizer.chunking.chunks import Chunk
from summarizer.render.html import render_page
from summarizer.render.phrases import printable


def cuts_page(text: str, chunks: Sequence[Chunk], title: str, description: str) -> str:
    return "".join(
        render_page("chunks", title=printable(title), description=description, pieces=_pieces(text, chunks))
    )


def _pieces(text: str, chunks: Sequence[Chunk]) -> Iterator[dict[str, object]]:
    """The text between one chunk's edge and the next."""
    opening, closing = defaultdict(list), Counter(chunk.end_char for chunk in chunks)
    for chunk in chunks:
        opening[chunk.start_char].append(chunk)
    depth = opened = 0
    for start, end in pairwise(sorted({0, len(text), *opening, *closing})):
        opens = opening.get(start, [])
        depth, opened = depth + len(opens) - closing[start], opened + len(opens)
        kind = "overlap" if depth > 1 else ("odd", "even")[opened % 2] if depth else ""
        yield {"opens": opens, "kind": kind, "text": text[start:end]}
