"""Measuring ranges of a text, in tokens or in characters."""

from array import array
from bisect import bisect_left, bisect_right
from functools import cache
from typing import Any

from summarizer.errors import DocumentError
from summarizer.tokens import TOKEN_SEAM, count_tokens, load_encoding, slices

_SEAM_SEARCH_CHARACTERS = 200
# Beyond this a range may hold the edge of one of the slices that the text was encoded in.
_LONG_RANGE_CHARACTERS = 100_000


@cache
def _characters_by_token(encoding: str) -> Any:
    """An array of how many characters start in each token: its bytes, less those that continue one."""
    import numpy as np  # Here, as a run with the usual strategies never needs it.

    tokens = load_encoding(encoding)._mergeable_ranks  # In the order of their ranks, as we load them.
    sizes = np.fromiter(map(len, tokens), np.int64)
    is_start = np.frombuffer(b"".join(tokens), np.uint8) >> 6 != 0b10
    return np.add.reduceat(is_start, sizes.cumsum() - sizes, dtype=np.int64)


class TokenRuler:
    """Encodes the text once. A range's true count then takes only the words at its two ends."""

    def __init__(self, text: str, encoding: str) -> None:
        self._text = text
        self._encoding = encoding
        # Where each token starts, and last the text's length. One that starts inside a character gets its end.
        self.offsets = array("q", [0])
        encoder, lengths = load_encoding(encoding), _characters_by_token(encoding)
        for piece in slices(text):
            try:
                tokens = encoder.encode_to_numpy(piece, disallowed_special=())
            except UnicodeEncodeError as error:
                raise DocumentError(f"the text is not valid Unicode: {error.reason}") from None
            self.offsets.frombytes((lengths[tokens].cumsum() + self.offsets[-1]).tobytes())
        self._last = 0, 0, 0

    def token_at(self, offset: int) -> int:
        return bisect_right(self.offsets, offset) - 1

    def tokens_before(self, offset: int) -> int:
        """Counts a token that the offset lies inside."""
        return max(self.token_at(offset), bisect_left(self.offsets, offset))

    def reach(self, start: int, size: int) -> int:
        return self.offsets[max(0, min(self.token_at(start) + size, len(self.offsets) - 1))]

    def count(self, start: int, end: int) -> int:
        if self._last[:2] != (start, end):  # A chunk is counted to see that it fits, then for its record.
            self._last = start, end, self._count(start, end)
        return self._last[2]

    def _count(self, start: int, end: int) -> int:
        text = self._text
        first = TOKEN_SEAM.search(text, start + 1, min(end, start + _SEAM_SEARCH_CHARACTERS))
        last = TOKEN_SEAM.search(text, max(start + 1, end - 24), end)
        last = last or TOKEN_SEAM.search(text, max(start + 1, end - _SEAM_SEARCH_CHARACTERS), end)
        if not first or not last or end - start > _LONG_RANGE_CHARACTERS:
            return count_tokens(text[start:end], self._encoding)
        encoder = load_encoding(self._encoding).encode_ordinary
        between = self.token_at(last.start()) - self.token_at(first.start())
        return len(encoder(text[start : first.start()])) + between + len(encoder(text[last.start() : end]))


class CharacterRuler:
    """With `most_tokens`, a range that is over it counts as too long, however few its characters."""

    def __init__(self, tokens: TokenRuler | None = None, most_tokens: int | None = None) -> None:
        self._tokens = tokens
        self._most_tokens = most_tokens

    def reach(self, start: int, size: int) -> int:
        if self._tokens and self._most_tokens and size > 0:
            return min(start + size, max(start + 1, self._tokens.reach(start, self._most_tokens + 2)))
        return max(0, start + size)

    def count(self, start: int, end: int) -> int:
        is_over = self._tokens and self._most_tokens and self._tokens.count(start, end) > self._most_tokens
        return 2**62 if is_over else end - start
