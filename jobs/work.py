"""The heavy steps, as plain functions of plain values, so that any worker anywhere can do them."""

import hashlib
import io
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from jobs.inputs.entry import Entry
from summarizer.budget import Budget
from summarizer.chunking.chunks import Chunk, chunk_text
from summarizer.chunking.leaves import Leaf, cut_leaves
from summarizer.digest import Report, trace_digest
from summarizer.document import Document
from summarizer.evidence.tracing import trace_tree
from summarizer.models.builtin import BuiltinModel
from summarizer.models.session import usage_of
from summarizer.readers import read_bytes
from summarizer.readers.text import from_text
from summarizer.render.html import to_html
from summarizer.render.markdown import to_markdown
from summarizer.result import DocumentInfo, Result, Usage
from summarizer.settings import BUILTIN, Cutting, Settings
from summarizer.tokens import count_tokens
from summarizer.tree import Branch, Tree


class Payload(NamedTuple):
    data: bytes
    source: str
    name: str
    is_record: bool

    @classmethod
    def of(cls, entry: Entry, data: bytes) -> "Payload":
        return cls(data, entry.source, entry.name, entry.is_record)


class Rendered(NamedTuple):
    files: dict[str, bytes]
    brief: str


def warm_up() -> None:
    count_tokens("Loads the vocabulary.")


def read_payload(payload: Payload) -> Document:
    if payload.is_record:
        text = io.TextIOWrapper(io.BytesIO(payload.data), "utf-8-sig").read()
        document = replace(from_text(text), sha256=hashlib.sha256(payload.data).hexdigest())
    else:
        document = read_bytes(payload.data, payload.name.removesuffix(".gz"))
    return replace(document, source=payload.source)


def prepare(payload: Payload, budget: Budget) -> tuple[Document, list[Leaf]]:
    document = read_payload(payload)
    return document, cut_leaves(document, budget)


def chunk_payload(payload: Payload, size: int, cutting: Cutting) -> tuple[list[Chunk], tuple[str, ...]]:
    document = read_payload(payload)
    return chunk_text(document, max_tokens=size, **cutting.model_dump()), document.warnings


def finish(
    document: Document, branches: Sequence[Branch], document_id: str, model: str, usage: Usage
) -> Rendered:
    text_file = f"{PurePosixPath(document_id).name}.txt"
    info = DocumentInfo(id=document_id, source=document.source, sha256=document.sha256, text_file=text_file)
    result = trace_tree(document, branches, info, model, usage)
    files = {".txt": document.text.encode(), **render(result, document_id, [document])}
    return Rendered(files, _brief(result, document))


def finish_digest(
    reports: Sequence[Report],
    branches: Sequence[Branch],
    left_out: list[str],
    model: str,
    usage: Usage,
    title: str,
    pages: Sequence[str],
) -> dict[str, bytes]:
    return render(trace_digest(reports, branches, left_out, model, usage), title, pages=pages)


def render(
    result: Result, title: str, documents: Sequence[Document] = (), pages: Sequence[str] = ()
) -> dict[str, bytes]:
    """By extension, in the order of writing: the result last."""
    texts = {
        ".md": to_markdown(result, title),
        ".html": to_html(result, title, documents, pages),
        ".json": result.model_dump_json(),
    }
    return {extension: text.encode() for extension, text in texts.items()}


def summarize_with_builtin(payload: Payload, settings: Settings, document_id: str) -> Rendered:
    budget = Budget.of(settings)
    document, leaves = prepare(payload, budget)
    tree = Tree(leaves, budget)
    tree.grow(BuiltinModel(document, leaves, budget).reply)
    return finish(document, tree.branches, document_id, BUILTIN, usage_of([], None))


def _brief(result: Result, document: Document) -> str:
    return json.dumps(
        {
            "summary": result.text,
            "opening": result.sentences[0].text,
            "title": next((each.title[:100] for each in document.headings[:1] if each.start < 500), None),
            "flagged": [sentence.text for sentence in result.sentences if sentence.flags],
            "warnings": result.warnings,
            "model": result.model,
            "cost": result.usage.cost,
        },
        ensure_ascii=False,
    )
