"""Tracing sentences that were written elsewhere."""

from collections.abc import Sequence

from summarizer.document import Document
from summarizer.evidence.index import Index
from summarizer.result import DocumentInfo, Node, NodeSentence, Result, Sentence, Source, Usage
from summarizer.sentences import split_sentences, without_marker
from summarizer.words import language_of, one_line

_OTHER_LANGUAGE = "the summary is in another language than its source, so only names and figures were matched"


def trace_claims(claims: Sequence[str], documents: Sequence[Document]) -> tuple[list[Sentence], list[str]]:
    """One sentence a claim, and any warnings."""
    places = [
        (document, span, number)
        for number, document in enumerate(documents)
        for span in split_sentences(document.text, language_of(document.text))
    ]
    index = Index([one_line(document.text[start:end]) for document, (start, end), _ in places])
    foreign = index.is_foreign(claims)
    sentences = [
        Sentence(text=claim, support=support, flags=flags, sources=[Source.at(*places[n]) for n in passages])
        for claim in claims
        for passages, support, flags in [index.find(one_line(claim), foreign=foreign)]
    ]
    return sentences, [_OTHER_LANGUAGE] * foreign


def check_summary(summary: Document, documents: Sequence[Document], infos: list[DocumentInfo]) -> Result:
    """Each source is a leaf without sentences, and the summary is the root. Its headings claim nothing."""
    headings = summary.headings
    claims = [
        without_marker(one_line(summary.text[start:end])).replace("**", "")
        for start, end in split_sentences(summary.text, language_of(summary.text))
        if not any(heading.start <= start < heading.end for heading in headings)
    ]
    sentences, warnings = trace_claims([claim for claim in claims if any(map(str.isalnum, claim))], documents)
    leaves = [
        Node(id=f"0.{n}", level=0, document=n, start=0, end=len(document.text), children=[], sentences=[])
        for n, document in enumerate(documents)
    ]
    root = Node.above(leaves, "1.0", [NodeSentence.of(sentence) for sentence in sentences])
    warnings += (
        f"{info.id}: {each}" for info, d in zip(infos, documents, strict=True) for each in d.warnings
    )
    return Result.of("external", infos, [*leaves, root], warnings, Usage())
