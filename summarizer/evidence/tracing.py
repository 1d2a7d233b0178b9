"""Turning a finished tree into a result: every sentence of every node is traced to the source text."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from summarizer.document import Document, Span
from summarizer.evidence.index import Evidence, Index
from summarizer.result import DocumentInfo, Node, NodeSentence, Result, Sentence, Source, Usage
from summarizer.sentences import split_sentences
from summarizer.tree import Branch
from summarizer.words import language_of, one_line


def source_at(document: Document, span: Span, number: int = 0) -> Source:
    start, end = span
    return Source(
        document=number,
        start=start,
        end=end,
        quote=document.text[start:end],
        line=document.line_at(start),
        page=document.page_at(start),
        section=document.section_at(start),
    )


def trace_claims(claims: Sequence[str], documents: Sequence[Document]) -> list[Sentence]:
    places = [
        (document, span, number)
        for number, document in enumerate(documents)
        for span in split_sentences(document.text, language_of(document.text))
    ]
    index = Index([one_line(document.text[start:end]) for document, (start, end), _ in places])
    return [
        Sentence(text=claim, support=support, flags=flags, sources=[source_at(*places[n]) for n in passages])
        for claim in claims
        for passages, support, flags in [index.find(one_line(claim))]
    ]


def trace_tree(
    document: Document, branches: Sequence[Branch], info: DocumentInfo, model: str, usage: Usage
) -> Result:
    texts = {
        line.span: line.text for branch in branches if not branch.level for line in branch.lines if line.span
    }
    spans = sorted(texts)
    numbers = {span: number for number, span in enumerate(spans)}
    index = Index([texts[span] for span in spans])
    found: dict[str, list[Evidence]] = {}
    nodes = []
    for branch in branches:
        start, end = branch.span
        within = range(
            bisect_left(spans, start, key=lambda span: span.start),
            bisect_right(spans, end, key=lambda span: span.end),
        )
        inputs = [(child, position) for child in branch.children for position in range(len(found[child]))]
        found[branch.id], sentences = [], []
        for draft, parents in zip(branch.drafts, _parents(branch), strict=True):
            reduced_from = [inputs[parent] for parent in parents]
            if branch.level:
                hints = [hint for child, position in reduced_from for hint in found[child][position].passages]
            else:
                hints = [numbers[span] for cite in draft.cites if (span := branch.lines[cite].span)]
            evidence = index.find(draft.text, within, hints)
            found[branch.id].append(evidence)
            sentences.append(
                NodeSentence(
                    text=draft.text,
                    support=evidence.support,
                    flags=evidence.flags,
                    sources=[source_at(document, spans[number]) for number in evidence.passages],
                    reduced_from=reduced_from,
                )
            )
        nodes.append(
            Node(
                id=branch.id,
                level=branch.level,
                document=0,
                start=start,
                end=end,
                children=list(branch.children),
                sentences=sentences,
            )
        )
    warnings = [
        f"lines {document.line_at(branch.span.start)}-{document.line_at(branch.span.end)} "
        f"(node {branch.id}): {warning}"
        for branch in branches
        for warning in dict.fromkeys(branch.warnings)
    ]
    return Result(
        model=model,
        documents=[info],
        sentences=[Sentence.model_validate(sentence.model_dump()) for sentence in nodes[-1].sentences],
        nodes=nodes,
        warnings=[*document.warnings, *warnings],
        usage=usage,
    )


def _parents(branch: Branch) -> list[list[int]]:
    """For each sentence of a reduce, the input lines that it really came from."""
    if not branch.level:
        return [[] for _ in branch.drafts]
    index = Index([line.text for line in branch.lines])
    return [index.find(text, hints=cites).passages for text, cites in branch.drafts]
