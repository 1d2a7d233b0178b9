"""Map and reduce, without I/O: outcomes go in, and the next requests or the finished tree come out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from summarizer.asking import Asking, Request, Summary, ask
from summarizer.budget import Budget
from summarizer.chunking.leaves import Leaf
from summarizer.chunking.packer import LEAST_FILL
from summarizer.document import Span
from summarizer.errors import DocumentError
from summarizer.prompts import Line, Material, label_tokens, lines_tokens, make_line
from summarizer.replies import Draft, Outcome

# A level that merges nothing must at least be this much shorter than the one below.
_LEAST_SHRINK = 0.9


@dataclass
class Branch:
    """A node before tracing. `lines` are what it summarizes: a chunk, or its children's sentences."""

    level: int
    index: int
    span: Span
    seam: int
    lines: Sequence[Line]
    children: Sequence[str] = ()
    drafts: list[Draft] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def id(self) -> str:
        return f"{self.level}.{self.index}"

    def output(self) -> list[Line]:
        return [make_line(text, self.lines[cites[0]].span if cites else None) for text, cites in self.drafts]


class Tree:
    """Send `first_requests`, and pass each outcome to `answer` in any order, until no request is left.

    The finished `branches`, root last, depend only on the leaves, the budget and the outcomes.
    """

    def __init__(self, leaves: Sequence[Leaf], budget: Budget, is_digest: bool = False) -> None:
        """The leaves of a digest are summaries already, so its first requests are reduces."""
        self.branches: list[Branch] = []
        self.outcomes: list[Outcome] = []
        self._budget = budget
        self._waiting: dict[Request, tuple[Branch, Asking]] = {}
        self._asked: dict[str, list[Request]] = {}
        self._level = [
            Branch(0, index, leaf.span, leaf.seam, leaf.lines) for index, leaf in enumerate(leaves)
        ]
        self._is_digest = is_digest
        self._has_root = len(leaves) == 1 and not is_digest
        self._tokens_below = float("inf")

    def first_requests(self) -> list[Request]:
        if not self._is_digest:
            return self._start(self._level, Material.DOCUMENT)
        for branch in self._level:
            branch.drafts = _unchanged(branch.lines)
        self.branches += self._level
        return self._next_level()

    def answer(self, request: Request, outcome: Outcome) -> list[Request]:
        """The requests that this outcome makes necessary or possible."""
        self.outcomes.append(outcome)
        requests = self._step(*self._waiting[request], outcome)
        # Only now: a request that raised stays open, so that no level is built on a failed node.
        del self._waiting[request]
        return requests or self._next_level()

    def grow(self, reply: Callable[[Request], Outcome]) -> None:
        """Finish the tree with a model that answers at once."""
        requests = self.first_requests()
        while requests:
            request = requests.pop()
            requests += self.answer(request, reply(request))

    def dead_ends(self) -> list[Request]:
        """After a failure, the requests whose outcomes caused it: those of unfinished nodes, else the level's."""
        nodes = {branch.id for branch, _ in self._waiting.values()} or self._asked.keys()
        return [request for node in nodes for request in self._asked[node]]

    def _start(self, branches: Sequence[Branch], material: Material) -> list[Request]:
        self._asked = {branch.id: [] for branch in branches}
        self.branches += self._level
        requests = []
        for branch in branches:
            requests += self._step(branch, ask(branch.lines, material, self._has_root, self._budget), None)
        return requests

    def _step(self, branch: Branch, asking: Asking, outcome: Outcome | None) -> list[Request]:
        try:
            request = next(asking) if outcome is None else asking.send(outcome)
        except StopIteration as finished:
            summary: Summary = finished.value
            branch.drafts, branch.warnings = summary.drafts, summary.warnings
            self._has_root = self._has_root and not summary.was_split
            return []
        self._waiting[request] = branch, asking
        self._asked[branch.id].append(request)
        return [request]

    def _next_level(self) -> list[Request]:
        if self._waiting or self._has_root:
            return []
        below = self._level
        outputs = [branch.output() for branch in below]
        tokens = sum(map(lines_tokens, outputs))
        if tokens > _LEAST_SHRINK * self._tokens_below:
            raise DocumentError(
                f"the summaries did not shrink ({tokens:,} tokens at level {below[0].level}); "
                "lower output_tokens or try another model"
            )
        groups = list(_groups(outputs, [branch.seam for branch in below], self._budget.text_tokens))
        self._level = [
            _parent(index, below[group], [line for output in outputs[group] for line in output])
            for index, group in enumerate(groups)
        ]
        self._has_root = len(groups) == 1
        merges = len(groups) < len(below)
        # A root's first try is always allowed; only a level that merges nothing has to prove itself.
        self._tokens_below = float("inf") if merges else tokens
        # Beside groups that merge, a lone child moves up as it is, for free.
        to_ask = [parent for parent in self._level if len(parent.children) > 1 or not merges]
        return self._start(to_ask, Material.REPORTS if self._is_digest else Material.NOTES)


def _parent(index: int, children: Sequence[Branch], lines: list[Line]) -> Branch:
    first, last = children[0], children[-1]
    span = Span(first.span.start, last.span.end)
    ids = [child.id for child in children]
    return Branch(first.level + 1, index, span, last.seam, lines, ids, _unchanged(lines))


def _unchanged(lines: Sequence[Line]) -> list[Draft]:
    return [Draft(line.text, (position,)) for position, line in enumerate(lines)]


def _groups(outputs: Sequence[Sequence[Line]], seams: Sequence[int], size: int) -> Iterator[slice]:
    """Runs of neighbours that fit one request, each ended by the source text as chunks are."""
    start = 0
    while start < len(outputs):
        end, tokens, line_count, late_ends = start, 0, 0, []
        while end < len(outputs):
            tokens += sum(line.tokens for line in outputs[end])
            line_count += len(outputs[end])
            total = tokens + label_tokens(line_count)
            if total > size:
                break
            end += 1
            if total >= LEAST_FILL * size and end > start + 1:
                late_ends.append(end)
        if end < len(outputs):
            end = max(late_ends, key=lambda end: (seams[end - 1], end), default=max(end, start + 1))
        yield slice(start, end)
        start = end
