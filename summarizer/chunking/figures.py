"""What a text and its chunks come to, in tokens and in dollars."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from summarizer.chunking.chunks import Chunk
from summarizer.tokens import count_tokens
from summarizer.words import CJK

EMBEDDING_MODEL = "text-embedding-3-small"
_EMBEDDING_DOLLARS_A_MILLION = 0.02


class Figures(NamedTuple):
    characters: int
    tokens: int
    characters_per_token: float
    chunks: int
    largest_chunk: int
    tokens_with_overlap: int
    embedding_cost: float


def figures_of(text: str, chunks: Sequence[Chunk], encoding: str) -> Figures:
    tokens, sizes = count_tokens(text, encoding), [chunk.n_tokens for chunk in chunks]
    # OpenAI's embedding models count in cl100k_base.
    billed = sum(count_tokens(chunk.text, "cl100k_base") for chunk in chunks)
    cost = billed * _EMBEDDING_DOLLARS_A_MILLION / 1e6
    return Figures(len(text), tokens, round(len(text) / tokens, 2), len(chunks), max(sizes), sum(sizes), cost)


def estimated_tokens(text: str) -> dict[str, int]:
    """The vendors' characters a token hold for English only, so other scripts are counted with our tokenizers."""
    others = "".join(re.findall(r" ?[^\x00-\x7f]+", text))
    english, cjk = len(text) - len(others), len(re.findall(f"[{CJK}]", others))
    claude = english / 3.5 + max(cjk, count_tokens(others, "cl100k_base"))
    gemini = english / 4 + max(cjk, count_tokens(others, "o200k_base"))
    return {
        "Claude": math.ceil(claude),
        "Claude 4.7 and later": math.ceil(1.3 * claude),
        "Gemini": math.ceil(gemini),
    }
