"""Joining one line to the next: with a space, with nothing, or by mending a split word."""

import re
from collections.abc import Iterable
from functools import cached_property

from summarizer.readers.pdf.lines import SOFT_HYPHEN
from summarizer.words import CJK

_UNSPACED = re.compile(f"[{CJK}\u3000-\u303f\uff00-\uffef]")
_WORD = re.compile(r"[^\W\d]+(?:-[^\W\d]+)*")
_ARABIC = "\u0621-\u064a"


class Joiner:
    """Whether a hyphen belongs to its word is told by how the document spells that word elsewhere."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = lines

    @cached_property
    def _words(self) -> set[str]:
        text = "\n".join(self._lines).replace(f"{SOFT_HYPHEN}\n", "_").lower()
        return set(_WORD.findall(" ".join(set(text.split()))))

    def join(self, line: str, following: str) -> tuple[str, str]:
        """The line as it should end, and what stands between it and the following one."""
        if line[-1] in (SOFT_HYPHEN, "-", "\xad") and line[-2:-1].isalnum():
            keeps_hyphen = line[-1] != "\xad" and self._is_compound(line[:-1].rpartition(" ")[2], following)
            return line[:-1] + "-" * keeps_hyphen, " " * (
                keeps_hyphen and following.startswith(("and ", "or "))
            )
        is_tight = line[-1] in "–—/" and line[-2:-1] != " "
        return line, "" if is_tight or (_UNSPACED.match(line[-1]) and _UNSPACED.match(following)) else " "

    def _is_compound(self, word: str, following: str) -> bool:
        rest = _WORD.match(following)
        if not rest or not word[-1].isalpha() or following.startswith(("and ", "or ")):
            return True
        head, tail = re.split(r"\W", word.lower())[-1], rest[0].lower().partition("-")[0]
        if head + tail in self._words:
            return False
        if f"{head}-{tail}" in self._words or (rest[0][0].isupper() and not word.isupper()):
            return True
        return all(len(part) > 2 and part in self._words for part in (head, tail))


def mend_arabic(text: str) -> str:
    """PDFium puts a vowel mark before its letter, and the space after a Latin word on its other side."""
    text = re.sub(f" ([\u064b-\u0652])([{_ARABIC}])", r"\2\1", text)
    return re.sub(f"(?<=[A-Za-z])(?=[{_ARABIC}])", " ", text)
