"""The built-in model. It picks the sentences that cover most of what the document keeps coming back to."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from summarizer.asking import Request
from summarizer.budget import Budget
from summarizer.chunking.leaves import Leaf
from summarizer.document import Document, Span
from summarizer.models.prose import prose_lines
from summarizer.prompts import Line, lines_tokens
from summarizer.replies import Draft, Kind, Outcome
from summarizer.sentences import without_marker
from summarizer.words import STOP_WORDS, count_words, split_words, stem

_FINDING = re.compile(
    r"\b(?:we (?:found|find|report|show|conclude|recommend|present|describe|propose)|in (?:conclusion|summary)"
    r"|conclu(?:des?|ded)|recommend(?:s|ed)|found that|(?:results|findings) (?:show|suggest|indicate)\w*"
    r"|(?:aim|purpose|objective|goal) of (?:this|the present|our)|th(?:is|e present) (?:study|report|review))\b",
)
# These lean on the sentence before, which the summary's reader may not get.
_LEANS_BACK = re.compile(
    r"(?:it|they|he|she|these|those|such|that|this(?! (?:study|report|paper|review|handbook))|however|thus"
    r"|therefore|also|but|and|moreover|furthermore|in addition|for example|for instance|similarly"
    r"|(?:second|third|final)(?:ly)?)\b",
    re.IGNORECASE,
)
_SIGNPOST = re.compile(
    r"(?:Tables?|Figures?|Fig\.|Sections?|Appendix|Chapter) \d+[\w.]* [a-z]+s |.{0,80}\b(?:below|above|as follows)\.$"
)
_NEAR_COPY = 0.7
_WORTH_WHEN_REPEATED = 0.7
_STRETCHES = 10


class BuiltinModel:
    """Answers the requests of one document's tree."""

    def __init__(
        self, document: Document, leaves: Sequence[Leaf], budget: Budget, is_digest: bool = False
    ) -> None:
        self._tokens_below_root = budget.text_tokens // 4
        lines = {line.span: line.text for leaf in leaves for line in leaf.lines if line.span}
        # In a digest each leaf is a report, and the reports take turns.
        reports = (
            [[line.span for line in leaf.lines if line.span] for leaf in leaves]
            if is_digest
            else [prose_lines(document, lines)]
        )
        self._report_of = (
            {span: number for number, spans in enumerate(reports) for span in spans} if is_digest else {}
        )
        self._features = {span: frozenset(_features(lines[span])) for spans in reports for span in spans}
        self._weights = _weights(list(self._features.values()))
        self._priors: dict[Span, float] = {}
        for spans in reports:
            lengths = [count_words(lines[span]) for span in spans]
            before, total = 0, sum(lengths)
            for span, length in zip(spans, lengths, strict=True):
                near_an_end = math.exp(-before / 300) + math.exp((before - total) / 100)
                opens_paragraph = document.text[max(0, span.start - 1) : span.start] in "\n"
                prior = (1 + near_an_end / 2) * _promise(lines[span]) * (1.1 if opens_paragraph else 1)
                self._priors[span] = prior / (length + 5) ** 0.7
                before += length

    def reply(self, request: Request) -> Outcome:
        lines = request.lines
        if request.is_root:
            room, sizes = request.words, [count_words(line.text) for line in lines]
        else:
            room, sizes = self._tokens_below_root, [lines_tokens([line]) for line in lines]
        picks = [Draft(without_marker(lines[i].text), (i,)) for i in self._pick(lines, sizes, room)]
        if not picks and (best := next(iter(self._pick(lines, [1] * len(lines), 1)), None)) is not None:
            picks = [Draft(_opening(lines[best].text, room / sizes[best], request.is_root), (best,))]
        return Outcome(Kind.COMPLETE, picks=tuple(picks))

    def _pick(self, lines: Sequence[Line], sizes: Sequence[int], room: int) -> list[int]:
        spans = {i: line.span for i, line in enumerate(lines) if line.span and line.span in self._features}
        worths = {
            feature: self._weights[feature] for span in spans.values() for feature in self._features[span]
        }

        turns: Counter[int | None] = Counter()

        def rank(index: int) -> tuple[int, float, int]:
            span = spans[index]
            worth = sum(map(worths.__getitem__, self._features[span])) * self._priors[span]
            return turns[self._report_of[span]] if self._report_of else 0, -worth, index

        queue = sorted(map(rank, spans))
        picked: dict[int, frozenset[str]] = {}
        smallest = min((sizes[index] for index in spans), default=0)
        while queue and room >= smallest:
            index = heapq.heappop(queue)[-1]
            if sizes[index] > room:
                continue
            # Worth only falls as more is said, so the rest of the queue need not be rescored.
            if queue and (now := rank(index)) > queue[0]:
                heapq.heappush(queue, now)
                continue
            features = self._features[spans[index]]
            if any(len(features & other) >= _NEAR_COPY * len(features) for other in picked.values()):
                continue
            picked[index] = features
            room -= sizes[index]
            turns[self._report_of.get(spans[index])] += 1
            for feature in features:
                worths[feature] = int(_WORTH_WHEN_REPEATED * worths[feature])
        return sorted(picked, key=spans.__getitem__)


def _weights(sentences: Sequence[frozenset[str]]) -> dict[str, int]:
    """A word or pair matters as far as it is frequent and spread out. Integers add up the same in any order."""
    counts = Counter(
        feature for features in set(sentences) for feature in features
    )  # Boilerplate counts once.
    bounds = [stretch * len(sentences) // _STRETCHES for stretch in range(_STRETCHES + 1)]
    spread = Counter(feature for a, b in pairwise(bounds) for feature in frozenset().union(*sentences[a:b]))
    return {
        feature: int(100 * spread[feature] * ((count > 1) * count / 2 if " " in feature else count**1.2))
        for feature, count in counts.items()
    }


def _promise(text: str) -> float:
    finding = 0.6 if _SIGNPOST.match(text) else 1.3 if _FINDING.search(text.lower()) else 1
    return finding * (1.1 if "%" in text else 1) * (0.9 if _LEANS_BACK.match(text) else 1)


def _features(text: str) -> Iterator[str]:
    words = [(stem(word), word in STOP_WORDS) for word in split_words(text)]
    yield from (word for word, is_stop in words if not is_stop)
    for (first, first_is_stop), (second, second_is_stop) in pairwise(words):
        if not (first_is_stop and second_is_stop):
            yield f"{first} {second}"


def _opening(text: str, share: float, is_root: bool) -> str:
    """Where no whole sentence fits, the root runs over, and a lower level, which must shrink, clips."""
    if is_root:
        return without_marker(text)
    opening = text[: max(1, int(0.9 * share * len(text)))]
    return (opening.rpartition(" ")[0] or opening) + "…"
