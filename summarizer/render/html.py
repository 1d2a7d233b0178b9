"""Pages: each is one file that works offline and may load nothing."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from summarizer.document import Document, Span, trim
from summarizer.render.phrases import FLAG_PHRASES, caution, citation, dollars, place, plural, printable
from summarizer.result import DocumentInfo, Result, Source
from summarizer.sentences import is_row, split_paragraphs

_PAGES = Path(__file__).with_name("pages")
# A browser lays out only the groups in view, which keeps a thousand pages quick.
_GROUP_CHARACTERS = 8000
# One for one, so that offsets hold: a parser would drop or rewrite these.
_UNSHOWABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Block(NamedTuple):
    start: int
    text: str
    kind: str
    page: int | None


def script_json(value: object) -> Markup:
    return Markup(json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"))


@cache
def _environment() -> Environment:
    loader = FileSystemLoader(_PAGES)
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "json": script_json,
        "plural": plural,
        "dollars": dollars,
        "caution": caution,
        "printable": printable,
        "showable": showable,
    }
    return environment


@cache
def _assets(page: str) -> dict[str, Markup]:
    paths = (_PAGES / name for name in ("base.css", f"{page}.css", f"{page}.js"))
    style, own_style, script = (path.read_text(encoding="utf-8") if path.exists() else "" for path in paths)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return {"style": Markup(style + own_style), "script": Markup(script), "script_hash": Markup(digest)}


def render_page(page: str, **values: object) -> Iterator[str]:
    return _environment().get_template(f"{page}.html").generate(**_assets(page), **values)


def showable(text: str) -> str:
    return _UNSHOWABLE.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def to_html(result: Result, title: str, documents: Sequence[Document] = (), pages: Sequence[str] = ()) -> str:
    """With `documents`, their texts stand beside the summary. A digest gives `pages`, the links to its documents'."""

    def describe(source: Source) -> dict[str, Any]:
        info = result.documents[source.document]
        page = f"{pages[source.document]}#{source.start}-{source.end}-{info.sha256[:8]}" if pages else None
        return {
            **source.model_dump(include={"document", "start", "end"}),
            "quote": showable(source.quote),
            "place": printable(place(source, result)),
            "citation": printable(citation(source, result)),
            "original": _pdf_link(info, source),
            "page": page,
        }

    sources = [source for sentence in result.sentences for source in sentence.sources]
    below = {
        f"{node}/{position}": {
            "text": printable(sentence.text),
            "origin": origin,
            "flags": [FLAG_PHRASES[flag] for flag in sentence.flags],
            "sources": [describe(source) for source in sentence.sources],
            "from": [f"{child}/{n}" for child, n in sentence.reduced_from],
        }
        for node, position, origin, sentence in _lineage(result, documents)
    }
    summary = [below[f"{result.nodes[-1].id}/{n}"]["sources"] for n in range(len(result.sentences))]
    offsets = [sum(len(each.text) for each in documents[:number]) for number in range(len(documents) + 1)]
    data = {
        "root": result.nodes[-1].id,
        "sentences": below,
        "offsets": offsets,
        "version": result.documents[0].sha256[:8],
    }
    values = {
        "title": printable(title),
        "result": result,
        "summary": summary,
        "texts": [
            list(groups_of(each, [Span(s.start, s.end) for s in sources if s.document == n]))
            for n, each in enumerate(documents)
        ],
        "pages": pages,
        "cited": {source.document for source in sources},
        "data": data,
    }
    return "".join(render_page("result", **values))


def _pdf_link(info: DocumentInfo, source: Source) -> str | None:
    path = Path(info.source)
    is_packed = re.search(r"\.(?:zip|tar|tgz|tbz2|txz|gz|bz2|xz)!", info.source, re.IGNORECASE)
    is_linkable = source.page and path.is_absolute() and path.suffix.lower() == ".pdf" and not is_packed
    return f"{path.as_uri()}#page={source.page}" if is_linkable else None


def _lineage(result: Result, documents: Sequence[Document]) -> Iterator[tuple[str, int, str, Any]]:
    """The summary's sentences and all that they were reduced from, each with a name for its node."""
    nodes = {node.id: node for node in result.nodes}
    waiting = [(result.nodes[-1].id, position) for position in range(len(result.sentences))]
    seen = set(waiting)
    while waiting:
        node_id, position = waiting.pop()
        node = nodes[node_id]
        origin = f"Level {node.level}" if node.level else f"Chunk {int(node_id.partition('.')[2]) + 1}"
        if node.document is not None and not documents:
            origin = printable(result.documents[node.document].id)
        elif node.document is not None and node.start is not None and node.end:
            document = documents[node.document]
            unit, at = ("pages", document.page_at) if document.page_marks else ("lines", document.line_at)
            origin += f", {unit} {at(node.start)}–{at(node.end - 1)}"
        yield node_id, position, origin, node.sentences[position]
        fresh = [pair for pair in node.sentences[position].reduced_from if pair not in seen]
        seen.update(fresh)
        waiting += fresh


def groups_of(document: Document, keep_whole: Iterable[Span]) -> Iterator[list[Block]]:
    """The text as paragraphs, in groups. A block gives its page only where that changes."""
    headings = {heading.start for heading in document.headings}
    group: list[Block] = []
    last_page = None
    cited = sorted(keep_whole)
    for start, end in _block_spans(document.text, cited):
        is_heading = start in headings and "\n" not in document.text[start:end]
        if is_heading and all(span.start != start for span in cited):
            start = end - len(document.text[start:end].lstrip("# "))
        text, page = document.text[start:end], document.page_at(start)
        kind = "heading" if is_heading else "table" if is_row(text[:200]) else ""
        group.append(Block(start, showable(text), kind, page if page != last_page else None))
        last_page = page
        if end - group[0].start > _GROUP_CHARACTERS:
            yield group
            group = []
    yield group


def _block_spans(text: str, keep_whole: list[Span]) -> Iterator[Span]:
    for paragraph in split_paragraphs(text):
        start, end = trim(text, *paragraph)
        while end - start > 2 * _GROUP_CHARACTERS:
            low, high = start + _GROUP_CHARACTERS, start + 2 * _GROUP_CHARACTERS
            cut = next(
                filter(None, (text.find(mark, low, high) + 1 for mark in ("\n", ". ", "。", " "))), low
            )
            cut = max([cut, *(span.end for span in keep_whole if span.start < cut)])
            yield Span(start, cut)
            start = cut
        if start < end:
            yield Span(start, end)
