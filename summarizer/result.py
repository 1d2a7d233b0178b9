"""The result format. docs/results.md explains it."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from summarizer.document import Document, Span

Flag = Literal["weak_support", "number_not_in_source", "negation_differs"]


class _Record(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)


class Source(_Record):
    """A passage. `quote` equals `text[start:end]` in the document that `document` indexes."""

    document: int
    start: int
    end: int
    quote: str
    line: int
    page: int | None
    section: str | None

    @classmethod
    def at(cls, document: Document, span: Span, number: int = 0) -> "Source":
        start, end = span
        return cls(
            document=number,
            start=start,
            end=end,
            quote=document.text[start:end],
            line=document.line_at(start),
            page=document.page_at(start),
            section=document.section_at(start),
        )


class Sentence(_Record):
    text: str
    support: float = Field(ge=0, le=1)
    flags: list[Flag]
    sources: list[Source] = Field(max_length=4)


class NodeSentence(Sentence):
    """`from` lists the [node id, sentence index] pairs that this was reduced from."""

    reduced_from: list[tuple[str, int]] = Field(validation_alias="from", serialization_alias="from")

    @classmethod
    def of(cls, sentence: Sentence) -> "NodeSentence":
        return cls(
            text=sentence.text,
            support=sentence.support,
            flags=sentence.flags,
            sources=sentence.sources,
            reduced_from=[],
        )


class Node(_Record):
    id: str
    level: int
    document: int | None
    start: int | None
    end: int | None
    children: list[str]
    sentences: list[NodeSentence]

    @classmethod
    def above(cls, children: Sequence["Node"], node_id: str, sentences: list[NodeSentence]) -> "Node":
        """A node that spans documents has no range."""
        first, last = children[0], children[-1]
        document = first.document if first.document == last.document else None
        start, end = (None, None) if document is None else (first.start, last.end)
        ids = [child.id for child in children]
        return cls(
            id=node_id,
            level=first.level + 1,
            document=document,
            start=start,
            end=end,
            children=ids,
            sentences=sentences,
        )


class DocumentInfo(_Record):
    """`sha256` is the hash of the original's bytes; `text_file` is relative to the result."""

    id: str
    source: str
    sha256: str
    text_file: str | None


class Usage(_Record):
    """What the replies behind a result took, whichever run paid for them."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None


class Result(_Record):
    format: Literal[1] = 1
    model: str
    documents: list[DocumentInfo]
    sentences: list[Sentence]
    nodes: list[Node]
    warnings: list[str]
    usage: Usage

    @classmethod
    def of(
        cls, model: str, documents: list[DocumentInfo], nodes: list[Node], warnings: list[str], usage: Usage
    ) -> "Result":
        """The summary is the root's sentences."""
        sentences = [
            Sentence(text=s.text, support=s.support, flags=s.flags, sources=s.sources)
            for s in nodes[-1].sentences
        ]
        return cls(
            model=model, documents=documents, sentences=sentences, nodes=nodes, warnings=warnings, usage=usage
        )

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)
