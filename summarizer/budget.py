"""How much text one request can hold: context − prompt − output."""

import math
from dataclasses import dataclass

from summarizer.errors import UsageError
from summarizer.prompts import TOKENS_PER_WORD, Prompts
from summarizer.settings import BUILTIN, DEFAULT_WORDS, Cutting, Settings

MIN_TEXT_TOKENS = 200
BUILTIN_CONTEXT_TOKENS = 16_000
# Other vendors' tokenizers mostly need more tokens than the one we count with.
_MARGIN = 0.1
_REPLIES_PER_REDUCE = 10


@dataclass(frozen=True)
class Budget:
    context_tokens: int
    prompt_tokens: int
    output_tokens: int
    chunk_tokens: int
    margin: float
    output_is_fixed: bool
    words: int | None
    prompts: Prompts
    cutting: Cutting

    @classmethod
    def of(cls, settings: Settings, context_tokens: int | None = None, exact_count: bool = True) -> "Budget":
        """`exact_count` says that the model has the tokenizer that we count with."""
        context = settings.context_tokens or context_tokens or BUILTIN_CONTEXT_TOKENS
        prompts = Prompts(settings.language, settings.instructions)
        budget = cls(
            context_tokens=context,
            prompt_tokens=prompts.most_tokens(),
            output_tokens=settings.output_tokens or min(2000, context // 4),
            chunk_tokens=settings.chunk_tokens,
            margin=0 if exact_count or settings.model == BUILTIN else _MARGIN,
            output_is_fixed=settings.output_tokens is not None,
            words=settings.words,
            prompts=prompts,
            cutting=settings.cutting(),
        )
        if budget.text_tokens < MIN_TEXT_TOKENS:
            remedy = (
                "raise chunk_tokens"
                if budget.chunk_tokens < MIN_TEXT_TOKENS
                else "raise context_tokens, lower output_tokens or shorten instructions"
            )
            raise UsageError(f"{budget.arithmetic()}, but text needs at least {MIN_TEXT_TOKENS}: {remedy}")
        return budget

    @property
    def text_tokens(self) -> int:
        """The room for numbered sentences in one request."""
        return min(self.chunk_tokens, self._room)

    @property
    def overlap_tokens(self) -> int:
        return min(200, int(0.12 * self.text_tokens))

    @property
    def _margin_tokens(self) -> int:
        return math.ceil(self.margin * max(0, self.context_tokens - self.output_tokens))

    @property
    def _room(self) -> int:
        return self.context_tokens - self.prompt_tokens - self.output_tokens - self._margin_tokens

    def arithmetic(self) -> str:
        margin = f" - margin {self._margin_tokens:,}" if self.margin else ""
        capped = (
            f", capped by chunk_tokens at {self.chunk_tokens:,}" if self.chunk_tokens < self._room else ""
        )
        return (
            f"context_tokens {self.context_tokens:,} - prompt {self.prompt_tokens:,} - output_tokens "
            f"{self.output_tokens:,}{margin} = {self._room:,} tokens of text a request{capped}"
        )

    def reply_cap(self, input_tokens: int, wanted: int) -> int:
        """`wanted`, as far as the unused window allows, unless the user fixed the cap."""
        if self.output_is_fixed:
            return self.output_tokens
        unused = self.context_tokens - math.ceil(input_tokens / (1 - self.margin))
        return max(self.output_tokens, min(wanted, unused))

    def root_words(self) -> int:
        return self.words or min(DEFAULT_WORDS, self._words_in_a_reply())

    def part_words(self, text_tokens: int) -> int:
        """The length to ask for below the root: a fraction of the input, and several to a reduce."""
        share = self.text_tokens / _REPLIES_PER_REDUCE / TOKENS_PER_WORD
        return min(max(20, int(min(400, share, text_tokens / 7)) // 10 * 10), self._words_in_a_reply())

    def _words_in_a_reply(self) -> int:
        return max(5, int(0.85 * self.output_tokens / TOKENS_PER_WORD) // 10 * 10)
