"""Chunks for use outside a summary: filled, each with its range and its true token count."""

import logging
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from summarizer.chunking.packer import Packer, Ruler
from summarizer.chunking.rulers import CharacterRuler, TokenRuler
from summarizer.chunking.strategies import Strategies
from summarizer.document import Document, Heading, Span, skip_space
from summarizer.errors import UsageError
from summarizer.readers.text import from_text
from summarizer.settings import Cutting
from summarizer.tokens import DEFAULT_ENCODING

log = logging.getLogger("summarizer")

DEFAULT_SIZE = 500


@dataclass(frozen=True, slots=True)
class Chunk:
    """`text` equals the source's `[start_char:end_char]`. Only the `tokens` strategy gives a token range."""

    text: str
    index: int
    source: str
    start_char: int
    end_char: int
    n_tokens: int
    page: int | None
    section: str | None
    start_token: int | None = None
    end_token: int | None = None
    # A single character that takes more tokens than the limit.
    over_limit: bool = False


def chunk_text(
    text: str | Document,
    source: str = "",
    max_tokens: int | None = None,
    overlap_ratio: float | None = None,
    strategy: str = "recursive",
    encoding: str = DEFAULT_ENCODING,
    *,
    overlap_tokens: int | None = None,
    **semantic: object,
) -> list[Chunk]:
    """Cut a text, or a Document with its pages, into chunks of at most `max_tokens` (500) that overlap by 12%.

    For `characters`, size and overlap count characters (500 and 50). `semantic` takes `embedding_model`, and
    `semantic_threshold` or `semantic_percentile`.
    """
    document = text if isinstance(text, Document) else from_text(text)
    cutting = Cutting.of({"strategy": strategy, **semantic})
    size = DEFAULT_SIZE if max_tokens is None else max_tokens
    if overlap_ratio is not None and overlap_tokens is not None:
        raise UsageError("give the overlap as a ratio or in tokens, not both")
    ratio = overlap_ratio if overlap_ratio is not None else 0.1 if cutting.strategy == "characters" else 0.12
    overlap = ratio * size if overlap_tokens is None else overlap_tokens
    _check_sizes(size, overlap)
    tokens = TokenRuler(document.text, encoding)
    ruler: Ruler = CharacterRuler(tokens, max_tokens) if cutting.strategy == "characters" else tokens
    breaks = Strategies(
        document, cutting, lambda a, b: tokens.count(a, b) <= size, token_ruler=tokens
    ).breaks()
    spans = Packer(document.text, ruler, breaks, size, min(size - 1, int(overlap + 1e-9)), for_tree=False)
    chunks = describe(
        document,
        spans,
        tokens,
        cutting.strategy,
        source or document.source,
        size if ruler is tokens else max_tokens,
    )
    if over := sum(chunk.over_limit for chunk in chunks):
        log.warning("%d characters each take more than %d tokens, and are kept whole", over, size)
    return chunks


def split_text(text: str, chunk_size: int = DEFAULT_SIZE, overlap: int = 50) -> list[str]:
    """Fixed windows of `chunk_size` characters: the `characters` strategy, without a tokenizer."""
    _check_sizes(chunk_size, overlap)
    breaks = Strategies(Document(text), Cutting.of({"strategy": "characters"}), lambda a, b: True).breaks()
    return [text[a:b] for a, b in Packer(text, CharacterRuler(), breaks, chunk_size, overlap, for_tree=False)]


def _check_sizes(size: int, overlap: float) -> None:
    if size < 1:
        raise UsageError(f"the size is {size}, and must be at least 1")
    if not 0 <= overlap < size:
        raise UsageError(
            f"the overlap is {overlap:g}, and must be at least 0 and smaller than the size ({size})"
        )


def describe(
    document: Document,
    spans: Iterable[Span],
    tokens: TokenRuler,
    strategy: str,
    source: str,
    limit: int | None,
) -> list[Chunk]:
    paths = _heading_paths(document.headings) if strategy == "markdown" else None
    chunks = []
    for index, (start, end) in enumerate(spans):
        count = tokens.count(start, end)
        section = (
            document.section_at(start)
            if paths is None
            else paths[_last_opening_heading(document, start, end) + 1]
        )
        first, last = (
            (tokens.token_at(start), tokens.tokens_before(end)) if strategy == "tokens" else (None, None)
        )
        text, page, is_over = document.text[start:end], document.page_at(start), count > (limit or count)
        chunks.append(Chunk(text, index, source, start, end, count, page, section, first, last, is_over))
    return chunks


def _heading_paths(headings: Sequence[Heading]) -> list[str | None]:
    """The path before any heading, then under each."""
    paths: list[str | None] = [None]
    path: list[Heading] = []
    for heading in headings:
        path = [*(above for above in path if above.level < heading.level), heading]
        paths.append(" > ".join(each.title for each in path))
    return paths


def _last_opening_heading(document: Document, start: int, end: int) -> int:
    """A chunk may open with several headings in a row, and its text lies under the last."""
    headings = document.headings
    index = bisect_right(headings, start, key=lambda heading: heading.start) - 1
    while (
        0 <= index < len(headings) - 1
        and skip_space(document.text, headings[index].end) == headings[index + 1].start < end
    ):
        index += 1
    return index
