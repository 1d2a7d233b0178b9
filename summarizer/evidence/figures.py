"""Whether a claim gives a figure that its sources do not."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain

from summarizer.evidence.numbers import Number, normalized, numbers_in

# Digits that name rather than count: COVID-19, Q3, a reference mark, p < 0.05, an item of a list, the 1980s.
_NAME_BEFORE = re.compile(r"(?:[a-z]-?|\b(?:19|20)\d\d[–/-]|\[[\d, –-]*|\bp[ a-z-]{0,9}[<>≤] ?)$")
_NAME = re.compile(r"\d\)|\d{3}0'?s")


def has_stray_number(claim: str, quotes: Sequence[str], related: Iterable[str]) -> bool:
    """`related` are other passages that may hold a number; they are read only as far as needed."""
    text = normalized(claim)
    stray = [number for number in numbers_in(text) if _is_figure(number, text)]
    for passage in chain(quotes, related) if stray else ():
        found = numbers_in(normalized(passage))
        stray = [
            number for number in stray if not any(_matches(number, each, " | " in passage) for each in found)
        ]
        if not stray:
            break
    return bool(stray)


def _is_figure(number: Number, text: str) -> bool:
    if not number.in_digits:
        # Small numbers in words mostly count things that the source lists, or are no numbers at all.
        is_measure = text[number.end :].startswith((" percent", " per cent", "%"))
        return text[number.start].isascii() and (number.values[0] > 12 or is_measure)
    is_name = _NAME_BEFORE.search(text, max(0, number.start - 12), number.start)
    return not (is_name or _NAME.match(text, number.start))


def _matches(claimed: Number, given: Number, in_table: bool) -> bool:
    if claimed.is_year:
        return claimed.bare in given.values
    # A table states its unit once, in its heading.
    units = (
        (1, 1e3, 1e6, 1e9)
        if in_table and given.bare == given.values[0] and claimed.values[0] >= 1e4
        else (1,)
    )
    return any(claimed.rounds(value * unit) for value in given.values for unit in units)
