"""Turning a finished tree into a result. At every level, support is judged against the source text."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence

from summarizer.document import Document
from summarizer.evidence.figures import has_stray_number
from summarizer.evidence.index import Evidence, Index
from summarizer.result import DocumentInfo, Node, NodeSentence, Result, Source, Usage
from summarizer.tree import Branch

_OTHER_LANGUAGE = (
    "the summary is in another language than its source: its sources are those that the model named, "
    "and only its figures were checked"
)


class Tracer:
    """Collects nodes from the leaves up. `source` gives the Source of a passage of the index."""

    def __init__(self, index: Index, source: Callable[[int], Source]) -> None:
        self.nodes: dict[str, Node] = {}
        self._index = index
        self._source = source
        self._evidence: dict[str, list[Evidence]] = {}
        self._within: dict[str, range] = {}
        self._root_is_foreign = False

    def warnings(self) -> list[str]:
        return [_OTHER_LANGUAGE] * self._root_is_foreign

    def is_foreign(self, branch: Branch) -> bool:
        self._root_is_foreign = self._index.is_foreign([draft.text for draft in branch.drafts])
        return self._root_is_foreign

    def sentence(
        self, text: str, evidence: Evidence, reduced_from: Sequence[tuple[str, int]] = ()
    ) -> NodeSentence:
        sources = [self._source(number) for number in evidence.passages]
        return NodeSentence(
            text=text,
            support=evidence.support,
            flags=evidence.flags,
            sources=sources,
            reduced_from=list(reduced_from),
        )

    def add_leaf(self, node: Node, within: range, evidence: list[Evidence]) -> None:
        self.nodes[node.id], self._within[node.id], self._evidence[node.id] = node, within, evidence

    def add_parent(self, branch: Branch) -> None:
        children = [self.nodes[child] for child in branch.children]
        within = range(self._within[children[0].id].start, self._within[children[-1].id].stop)
        inputs = [(child.id, position) for child in children for position in range(len(child.sentences))]
        below = Index([sentence.text for child in children for sentence in child.sentences])
        foreign, translated = (
            self.is_foreign(branch),
            below.is_foreign([draft.text for draft in branch.drafts]),
        )
        found, sentences = [], []
        for text, cites in branch.drafts:
            reduced_from = [inputs[n] for n in below.find(text, hints=cites, foreign=translated).passages]
            parents = [
                (self.nodes[child].sentences[n].text, self._evidence[child][n]) for child, n in reduced_from
            ]
            found.append(self._find(text, parents, within, foreign))
            sentences.append(self.sentence(text, found[-1], reduced_from))
        self.add_leaf(Node.above(children, branch.id, sentences), within, found)

    def _find(self, text: str, parents: list[tuple[str, Evidence]], within: range, foreign: bool) -> Evidence:
        for parent, evidence in parents:
            if parent == text and not evidence.flags:
                return evidence
        hints = [hint for _, evidence in parents for hint in evidence.passages]
        evidence = self._index.find(text, within, hints, foreign)
        # A figure that was found for a lower sentence may lie outside the few passages that a digest has.
        checked = [parent for parent, each in parents if "number_not_in_source" not in each.flags]
        if "number_not_in_source" in evidence.flags and not has_stray_number(text, checked, ()):
            evidence.flags.remove("number_not_in_source")
        return evidence


def trace_tree(
    document: Document, branches: Sequence[Branch], info: DocumentInfo, model: str, usage: Usage
) -> Result:
    texts = {
        line.span: line.text for branch in branches if not branch.level for line in branch.lines if line.span
    }
    spans = sorted(texts)
    numbers = {span: number for number, span in enumerate(spans)}
    index = Index([texts[span] for span in spans])
    tracer = Tracer(index, lambda number: Source.at(document, spans[number]))
    warnings = list(document.warnings)
    for branch in branches:
        start, end = branch.span
        lines = f"lines {document.line_at(start)}-{document.line_at(end)} (node {branch.id})"
        warnings += (f"{lines}: {warning}" for warning in dict.fromkeys(branch.warnings))
        if branch.level:
            tracer.add_parent(branch)
            continue
        within = range(
            bisect_left(spans, start, key=lambda span: span.start),
            bisect_right(spans, end, key=lambda span: span.end),
        )
        foreign = tracer.is_foreign(branch)
        found = [
            index.find(
                text, within, [numbers[span] for n in cites if (span := branch.lines[n].span)], foreign
            )
            for text, cites in branch.drafts
        ]
        sentences = [
            tracer.sentence(draft.text, each) for draft, each in zip(branch.drafts, found, strict=True)
        ]
        node = Node(id=branch.id, level=0, document=0, start=start, end=end, children=[], sentences=sentences)
        tracer.add_leaf(node, within, found)
    return Result.of(model, [info], list(tracer.nodes.values()), warnings + tracer.warnings(), usage)
