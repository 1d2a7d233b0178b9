"""Whether a claim denies what its sources affirm, or the other way round."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from summarizer.evidence.terms import terms_of

_CLAUSE_END = re.compile(
    r"[;:()，。；、]|[,.](?!\d)|\b(?:but|and|while|whereas|(?:al)?though|because|which|who|if|when)\b"
)
_NOT_A_DENIAL = re.compile(
    r"\bnot (?:only|just|least)|\bwho \w+ not\b|or not\b|\bno\. ?\d|"
    r"\b(?:no|not) (?:more|less|fewer|later|earlier) than|"
    r"不仅|不但|不断|不同|不过|不少|未来|无论|非常"
)
_NEGATOR = re.compile(
    r"\b(?:not|no|never|none|neither|nor|nobody|nothing|cannot|nicht|kein\w*|niemals|pas|aucune?|jamais|nunca|não"
    r"|не|нет)\b|n['’]t\b|(?:[没沒]有|[未不]能|[不没沒未无無])(?![\u4e00-\u9fff]?[\u3040-\u309f])"
    r"|ない|なかっ|ません"
)
# These can say the same as a negator does, so a clause with one decides nothing.
_HALF_NEGATIVE = re.compile(
    r"\b(?:without|fail(?:s|ed|ing|ure)? to|lack\w*|absen\w+|refus\w+|den(?:y|ie[sd])|declin\w+ to|reject\w*"
    r"|except|exclud\w+|prohibit\w*|prevent\w*|barred|rather|instead|unless|until|only|few|little|rarely|hardly"
    r"|free|yet to|whether|similar\w*|same|stable|negative|zero|non\W?\w+|un(?!d|i[tovqf])\w{4,}"
    r"|in(?:suff|adeq|sign|elig|eff|comp|cons)\w+)\b"
)


class _Clause(NamedTuple):
    terms: set[str]
    # The first words that a negator bears on, if there is one.
    denied: set[str]
    is_undecided: bool


def negation_differs(claim: str, quotes: Sequence[str]) -> bool:
    if not any(_NEGATOR.search(text.lower()) for text in (claim, *quotes)):
        return False
    given = [clause for quote in quotes for clause in _clauses(quote)]
    for clause in _clauses(claim):
        most = max((len(clause.terms & other.terms) for other in given), default=0)
        closest = [other for other in given if len(clause.terms & other.terms) == most]
        if closest and all(_contradict(clause, other) for other in closest):
            # Another clause may still say just what the claim does.
            matter = clause.denied or closest[0].denied
            alike = [other for other in given if bool(other.denied) == bool(clause.denied)]
            if not any(
                len(other.terms & clause.terms) >= most / 2 and other.terms & matter for other in alike
            ):
                return True
    return False


def _contradict(claim: _Clause, source: _Clause) -> bool:
    shared = claim.terms & source.terms
    is_about_the_same = len(shared) >= max(
        min(2, len(claim.terms)), 0.6 * min(len(claim.terms), len(source.terms))
    )
    is_about_the_same &= len(shared) > 2 or 2 * len(shared) >= len(source.terms)
    is_denied_once = bool(claim.denied) != bool(source.denied) and (claim.denied or source.denied) <= shared
    return is_about_the_same and is_denied_once and not (source if claim.denied else claim).is_undecided


def _clauses(text: str) -> Iterator[_Clause]:
    for clause in _CLAUSE_END.split(_NOT_A_DENIAL.sub(" ", text.lower())):
        before, *after = _NEGATOR.split(clause)
        left, right = terms_of(before), terms_of(" ".join(after))
        if left or right:
            # "No significant difference" denies two words; German and Japanese may put the negator last.
            reach = 2 if re.search(r"\bno\b", clause) else 1
            denied = set(right[:reach] or left[-1:]) if after else set()
            yield _Clause({*left, *right}, denied, bool(_HALF_NEGATIVE.search(clause)))
