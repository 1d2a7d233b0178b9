"""The result format. docs/results.md explains it."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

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


class Sentence(_Record):
    text: str
    support: float = Field(ge=0, le=1)
    flags: list[Flag]
    sources: list[Source] = Field(max_length=4)


class NodeSentence(Sentence):
    """`from` lists the [node id, sentence index] pairs that this was reduced from."""

    reduced_from: list[tuple[str, int]] = Field(validation_alias="from", serialization_alias="from")


class Node(_Record):
    id: str
    level: int
    document: int | None
    start: int | None
    end: int | None
    children: list[str]
    sentences: list[NodeSentence]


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

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)
