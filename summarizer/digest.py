"""One summary across many results, through the same tree. Its leaves are the documents' own summaries."""

from collections.abc import Sequence
from typing import NamedTuple

from summarizer.budget import Budget
from summarizer.chunking.leaves import Leaf
from summarizer.document import Document, Span
from summarizer.evidence.index import Evidence, Index
from summarizer.evidence.tracing import Tracer
from summarizer.models.builtin import BuiltinModel
from summarizer.prompts import make_line
from summarizer.result import DocumentInfo, Node, Result, Source, Usage
from summarizer.tree import Branch, Tree
from summarizer.words import one_line


class Report(NamedTuple):
    """All that a digest needs of a result."""

    info: DocumentInfo
    root: Node
    title: str | None
    warnings: list[str]


def digest_leaves(reports: Sequence[Report], with_titles: bool) -> list[Leaf]:
    """A span counts sentences here. A title tells a model whose "revenue fell", which a summary may not say."""
    leaves, position = [], 0
    for report in reports:
        texts = [sentence.text for sentence in report.root.sentences]
        if with_titles and report.title:
            texts[0] = f"({report.title}) {texts[0]}"
        lines = [make_line(text, Span(n, n + 1)) for n, text in enumerate(texts, position)]
        leaves.append(
            Leaf(Span(position, position := position + len(lines)), lines, int(report.info.sha256[:16], 16))
        )
    return leaves


def builtin_digest(reports: Sequence[Report], budget: Budget) -> list[Branch]:
    leaves = digest_leaves(reports, with_titles=False)
    tree = Tree(leaves, budget, is_digest=True)
    tree.grow(BuiltinModel(Document(""), leaves, budget, is_digest=True).reply)
    return tree.branches


def trace_digest(
    reports: Sequence[Report], branches: Sequence[Branch], left_out: list[str], model: str, usage: Usage
) -> Result:
    """The passages on offer are those that the documents' summaries quote."""
    sources: list[Source] = []
    leaves = []
    for number, report in enumerate(reports):
        quoted = {each.start: each for sentence in report.root.sentences for each in sentence.sources}
        places = {start: place for place, start in enumerate(sorted(quoted), len(sources))}
        sources += (quoted[start].model_copy(update={"document": number}) for start in places)
        found = [
            Evidence([places[each.start] for each in s.sources], s.support, s.flags)
            for s in report.root.sentences
        ]
        leaves.append((range(len(sources) - len(places), len(sources)), found))
    tracer = Tracer(Index([one_line(source.quote) for source in sources]), sources.__getitem__)
    for number, (report, (within, found)) in enumerate(zip(reports, leaves, strict=True)):
        sentences = [
            tracer.sentence(s.text, each) for s, each in zip(report.root.sentences, found, strict=True)
        ]
        fields = {"id": f"0.{number}", "level": 0, "document": number, "children": [], "sentences": sentences}
        tracer.add_leaf(report.root.model_copy(update=fields), within, found)
    warnings = left_out + [
        f"{report.info.id}: {warning}" for report in reports for warning in report.warnings
    ]
    for branch in branches[len(reports) :]:
        tracer.add_parent(branch)
        warnings += (f"node {branch.id}: {warning}" for warning in branch.warnings)
    infos = [report.info for report in reports]
    return Result.of(model, infos, list(tracer.nodes.values()), warnings + tracer.warnings(), usage)
