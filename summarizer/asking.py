"""Getting one group of lines summarized: the request, the second tries and the splits. No I/O."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field

from summarizer.budget import Budget
from summarizer.errors import DocumentError, EmptyReply
from summarizer.prompts import TOKENS_PER_WORD, Line, Material, Retry, lines_tokens, make_line
from summarizer.replies import Draft, Kind, Outcome, is_refusal, read_reply
from summarizer.words import count_words

_TRIES = 3
_LEAST_TOKENS_TO_SPLIT = 60


@dataclass(frozen=True, eq=False)
class Request:
    messages: list[dict[str, str]]
    input_tokens: int
    max_tokens: int
    lines: Sequence[Line]
    words: int
    is_root: bool


@dataclass
class Summary:
    drafts: list[Draft]
    warnings: list[str] = field(default_factory=list)
    # Summaries of halves, joined, are no root: they need one more reduce.
    was_split: bool = False


Asking = Generator[Request, Outcome, Summary]


def ask(lines: Sequence[Line], material: Material, is_root: bool, budget: Budget) -> Asking:
    """Yields requests and is sent their outcomes. The same outcomes always lead to the same requests."""
    text_tokens = lines_tokens(lines)
    if text_tokens > budget.text_tokens:
        return (yield from _in_halves(lines, material, budget, "it is over the budget"))
    words = first_words = budget.root_words() if is_root else budget.part_words(text_tokens)
    wanted_tokens, retry = int(1.2 * words * TOKENS_PER_WORD), Retry.NONE
    whole_sentences: list[Draft] = []
    for attempt in range(_TRIES):
        input_tokens = text_tokens + budget.prompts.tokens(material, words, retry)
        messages = budget.prompts.messages(lines, material, words, retry)
        cap = budget.reply_cap(input_tokens, wanted_tokens)
        request = Request(messages, input_tokens, cap, lines, words, is_root)
        outcome = yield request
        if outcome.picks is not None:
            return Summary(list(outcome.picks))
        kind, drafts = _read(outcome, lines)
        if kind is Kind.COMPLETE:
            return Summary(drafts, _length_warnings(drafts, first_words, words) if is_root else [])
        if kind is Kind.OVERFLOW:
            return (yield from _in_halves(lines, material, budget, outcome.text))
        if kind is Kind.REJECTED:
            raise DocumentError(f"the server rejected a request: {outcome.text}")
        whole_sentences = drafts or whole_sentences
        if whole_sentences and attempt:
            warning = "the reply was cut off at the length limit; its whole sentences were kept"
            return Summary(whole_sentences, [warning])
        if kind is Kind.CUT_OFF and drafts:
            words = max(5, min(2 * words // 3, int(0.6 * cap / TOKENS_PER_WORD)))
        elif kind is Kind.CUT_OFF:
            wanted_tokens = 2 * cap  # Hidden reasoning used up the cap.
        retry = Retry.LAST if attempt else Retry.SHORTER if kind is Kind.CUT_OFF else Retry.PLAINLY
    raise _failure(kind, outcome, cap)


def _read(outcome: Outcome, lines: Sequence[Line]) -> tuple[Kind, list[Draft]]:
    if outcome.kind not in (Kind.COMPLETE, Kind.CUT_OFF):
        return outcome.kind, []
    if is_refusal(outcome.text):
        return Kind.REFUSED, []
    drafts = read_reply(outcome.text, lines, cut_off=outcome.kind is Kind.CUT_OFF)
    return (Kind.EMPTY if outcome.kind is Kind.COMPLETE and not drafts else outcome.kind), drafts


def _length_warnings(drafts: list[Draft], wanted: int, asked: int) -> list[str]:
    length = sum(count_words(draft.text) for draft in drafts)
    if length > 1.5 * wanted:
        return [f"the model wrote {length} words where {wanted} were asked for"]
    if asked < wanted:
        return [f"{wanted} words did not fit in output_tokens, so {asked} were asked for"]
    return []


def _failure(kind: Kind, outcome: Outcome, cap: int) -> DocumentError:
    if kind is Kind.CUT_OFF:
        return DocumentError(
            f"the reply was cut off at {cap} tokens before one whole sentence; raise output_tokens"
        )
    if kind is Kind.REFUSED:
        return DocumentError(f"the model refused {_TRIES} times ({outcome.text[:200]}); try another model")
    return EmptyReply(f"the model's reply was empty {_TRIES} times; run again, or try another model")


def _in_halves(lines: Sequence[Line], material: Material, budget: Budget, reason: str) -> Asking:
    if lines_tokens(lines) < _LEAST_TOKENS_TO_SPLIT:
        raise DocumentError(f"even a sentence overflows the model's context ({reason}); lower output_tokens")
    if len(lines) > 1:
        middle = len(lines) // 2
        halves = [(lines[:middle], 0), (lines[middle:], middle)]
    else:
        text, span = lines[0].text, lines[0].span
        middle = text.rfind(" ", len(text) // 4, len(text) // 2) + 1 or len(text) // 2
        halves = [([make_line(part, span)], 0) for part in (text[:middle], text[middle:])]
    joined = Summary([], was_split=True)
    for half, shift in halves:
        summary = yield from ask(half, material, False, budget)
        joined.drafts += (Draft(text, tuple(i + shift for i in cites)) for text, cites in summary.drafts)
        joined.warnings += summary.warnings
    return joined
