"""The library's front door: one document in, a traced summary out. Nothing is stored or written."""

import asyncio
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Any

from summarizer.blocking import run_to_end
from summarizer.chunking.leaves import cut_leaves
from summarizer.document import Document
from summarizer.driver import grow
from summarizer.errors import DocumentError
from summarizer.evidence.claims import trace_claims
from summarizer.evidence.tracing import trace_tree
from summarizer.models.builtin import BuiltinModel
from summarizer.models.endpoint import environment
from summarizer.models.session import Session, usage_of
from summarizer.readers import read
from summarizer.readers.text import from_text
from summarizer.result import DocumentInfo, Result, Sentence
from summarizer.settings import Settings
from summarizer.tree import Tree


def summarize(source: str | os.PathLike[str] | Document, **settings: Any) -> Result:
    """Summarize a file or a Document. Keys come from the environment, then from ./.env."""
    return run_to_end(summarize_async(source, **settings))


async def summarize_async(source: str | os.PathLike[str] | Document, **settings: Any) -> Result:
    """The same as `summarize`, without blocking the event loop."""
    session = Session(Settings.of(settings), environment(Path.cwd()))
    document = source if isinstance(source, Document) else await asyncio.to_thread(read, source)
    try:
        budget = await session.budget()
        leaves = await asyncio.to_thread(cut_leaves, document, budget)
        tree = Tree(leaves, budget)
        if session.endpoint:
            chat = await session.chat()
            await grow(tree, chat.complete, chat.gate.concurrency)
        else:
            await asyncio.to_thread(lambda: tree.grow(BuiltinModel(document, leaves, budget).reply))
    except DocumentError as error:
        raise type(error)(f"{document.source or 'the document'}: {error}") from None
    finally:
        await session.close()
    info = DocumentInfo(
        id=PurePath(document.source).name or "document",
        source=document.source,
        sha256=document.sha256 or hashlib.sha256(document.text.encode(errors="replace")).hexdigest(),
        text_file=None,
    )
    usage = usage_of(tree.outcomes if session.endpoint else [], session.wallet.price)
    return await asyncio.to_thread(trace_tree, document, tree.branches, info, session.settings.model, usage)


def find_sources(claims: Sequence[str], text: str | Document) -> list[Sentence]:
    """For each claim, the passages of `text` that back it, its support and its flags."""
    document = text if isinstance(text, Document) else from_text(text)
    return trace_claims([claims] if isinstance(claims, str) else claims, [document])[0]
