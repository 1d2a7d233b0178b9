"""How we read a reply: its sentences, each with the input lines that its labels point to."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from summarizer.prompts import Line
from summarizer.sentences import ends_sentence, split_sentences, without_marker
from summarizer.words import language_of, one_line


class Kind(StrEnum):
    COMPLETE = "complete"
    CUT_OFF = "cut_off"
    EMPTY = "empty"
    REFUSED = "refused"
    OVERFLOW = "overflow"
    REJECTED = "rejected"


class Draft(NamedTuple):
    """A summary sentence before tracing. `cites` index the lines that its node was given."""

    text: str
    cites: tuple[int, ...]


@dataclass(frozen=True)
class Outcome:
    """What came of one request. `text` is the reply or, for a bad outcome, the server's reason."""

    kind: Kind
    text: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    in_batch: bool = False
    # A model that picks sentences has no text to be read.
    picks: tuple[Draft, ...] | None = None


_NUMBERS = r"[#S]?\d{1,9}(?:\s*(?:[-–,，、;]|,? and)?\s*[#S]?(?<!\d)\d{1,9})*+"
_LABEL = re.compile(
    rf"[ \t]?[\[【［]\^?\s*(?:(?:sentence|source|line)s?:?\s*)?({_NUMBERS})[,\s]*[\]】］]", re.IGNORECASE
)
_BETWEEN_LABELS = re.compile(r"[ ,;，、]*(?:and|[-–])?")
_CUT_LABEL = re.compile(r"[\[【][\d,\s–-]*$")
_MARKUP = re.compile(r"\*\*|</?(?:text|summary)>|^ *```.*$|\[ ?\]", re.MULTILINE)
_PREAMBLE = re.compile(
    r"\s*(?:#+ [^\n.]{0,80}\n(?=\s*\S)|(?:sure\b[^:\n]{0,20})?here(?: is|'s| are)[^:\n]{0,80}:|summary:)",
    re.IGNORECASE,
)
_REFUSAL = re.compile(
    r"\W*(?:(?:I(?:['’]m| am) )?sorry|I apologize|unfortunately|as an AI[^,]*)?[,. ]*(?:but )?"
    r"I(?: can['’]?t| cannot| won['’]t| will not|(?:['’]m| am) (?:unable|not able) to) "
    r"(?:help|assist|comply|provide|summari[sz]e|fulfil|do that|process|continue)",
    re.IGNORECASE,
)


def is_refusal(text: str) -> bool:
    return len(text) < 500 and bool(_REFUSAL.match(text)) and not _LABEL.search(text)


def read_reply(reply: str, lines: Sequence[Line], cut_off: bool = False) -> list[Draft]:
    reply = _MARKUP.sub("", reply)
    if preamble := _PREAMBLE.match(reply):
        reply = reply[preamble.end() :]
    text, labels = _take_labels(_CUT_LABEL.sub("", reply) if cut_off else reply, lines)
    spans = split_sentences(text, language_of(text))
    starts = [span.start for span in spans]
    cites: list[list[int]] = [[] for _ in spans]
    for offset, leads, indexes in labels if spans else ():
        owner = bisect_left(starts, offset) if leads else bisect_right(starts, offset - 1) - 1
        cites[min(max(owner, 0), len(spans) - 1)] += indexes
    drafts: dict[str, Draft] = {}
    for span, indexes in zip(spans, cites, strict=True):
        sentence = without_marker(one_line(text[span.start : span.end]).lstrip("# "))
        # "Profit rose by 4." may have been going on to "4.2%".
        unfinished = not ends_sentence(sentence) or (sentence[-2:-1].isdigit() and not indexes)
        if any(map(str.isalnum, sentence)) and not (cut_off and span is spans[-1] and unfinished):
            drafts.setdefault(sentence, Draft(sentence, tuple(dict.fromkeys(indexes))))
    return list(drafts.values())


def _take_labels(reply: str, lines: Sequence[Line]) -> tuple[str, list[tuple[int, bool, list[int]]]]:
    """The reply without its labels, and for each: its offset, whether it leads its sentence, its lines."""
    given = "\n".join(line.text for line in lines if "]" in line.text or "】" in line.text)
    text, position, leading = "", 0, False
    labels: list[tuple[int, bool, list[int]]] = []
    for label in _LABEL.finditer(reply):
        before = reply[position : label.start()]
        # A report's own "[12]" stands after the same words as in the report.
        context = reply[max(0, label.start() - 12) : label.end()].rpartition("]\n")[2]
        if len(context) > len(label[0]) + 3 and one_line(context) in given:
            continue
        if not (labels and _BETWEEN_LABELS.fullmatch(before)):
            text += before
        position = label.end()
        opens_line = not text[text.rfind("\n") + 1 :].strip(" -*•")
        closes_line = reply[position : position + 3].lstrip(". ").startswith("\n")
        leading = opens_line or (leading and "\n" not in before and ends_sentence(text.rstrip()))
        labels.append((len(text), leading and not closes_line, _indexes(label[1], len(lines))))
        if opens_line or reply.startswith("\n", position):
            text += "\n"  # A label at a line's edge shows that the line is not wrapped.
    return text + reply[position:], labels


def _indexes(numbers: str, line_count: int) -> list[int]:
    indexes: list[int] = []
    for first, last in re.findall(r"(\d+)(?:\s*[-–]\s*(\d+))?", numbers):
        indexes += range(max(int(first), 1) - 1, min(int(last or first), line_count))
    return indexes
