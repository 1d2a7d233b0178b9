"""Summaries of long reports, with every sentence tied to the passages behind it."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from summarizer.api import find_sources, summarize, summarize_async
    from summarizer.chunking.chunks import Chunk, chunk_text, split_text
    from summarizer.document import Document
    from summarizer.errors import SummarizerError
    from summarizer.readers import read
    from summarizer.result import Result
    from summarizer.tokens import count_tokens

__all__ = [
    "Chunk",
    "Document",
    "Result",
    "SummarizerError",
    "chunk_text",
    "count_tokens",
    "find_sources",
    "read",
    "split_text",
    "summarize",
    "summarize_async",
]


def __getattr__(name: str) -> object:
    """Names load at first use, so that the command line starts quickly."""
    for module in (
        ("document", "errors", "tokens", "readers", "chunking.chunks", "result", "api")
        if name in __all__
        else ()
    ):
        if hasattr(found := import_module(f"summarizer.{module}"), name):
            return getattr(found, name)
    raise AttributeError(f"module 'summarizer' has no attribute {name!r}")
