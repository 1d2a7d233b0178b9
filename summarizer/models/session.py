"""One run's dealings with its model: the price at once, and the server only when there is work for it."""

import asyncio
import logging
from collections.abc import Iterable, Mapping

import tiktoken

from summarizer.budget import Budget
from summarizer.errors import UsageError
from summarizer.models.chat import ChatModel
from summarizer.models.discovery import discover
from summarizer.models.endpoint import Endpoint
from summarizer.models.prices import BATCH_SHARE, Listing, Price, Wallet, look_up
from summarizer.models.transport import Transport
from summarizer.replies import Outcome
from summarizer.result import Usage
from summarizer.settings import BUILTIN, Settings
from summarizer.tokens import DEFAULT_ENCODING

log = logging.getLogger("summarizer")

CAUTIOUS_CONTEXT_TOKENS = 4096


class Session:
    def __init__(self, settings: Settings, variables: Mapping[str, str]) -> None:
        """Raises UsageError for whatever is wrong that can be known without a server."""
        if settings.model == BUILTIN and settings.base_url and not settings.embedding_model:
            raise UsageError("base_url is set but model is not; name the server's model")
        if settings.model == BUILTIN and (settings.language or settings.instructions):
            log.warning("the built-in model only picks sentences; name a model for language and instructions")
        self.settings = settings
        self.endpoint = None if settings.model == BUILTIN else Endpoint.of(settings, variables)
        self._listing = look_up(settings, self.endpoint) if self.endpoint else Listing()
        self.wallet = (
            Wallet(settings, self._listing.price) if self.endpoint else Wallet(Settings.of({}), None)
        )
        self._budget: Budget | None = None
        self._connecting: asyncio.Task[ChatModel] | None = None
        self._transport: Transport | None = None
        self.connected: ChatModel | None = None
        sizes_given = settings.model_fields_set & {"output_tokens", "chunk_tokens", "instructions"}
        if settings.context_tokens or (sizes_given and not self.endpoint):
            self._budget = self._budget_for(settings.context_tokens)

    async def budget(self) -> Budget:
        if self._budget is None and self.endpoint and not self.endpoint.is_openai:
            await self.chat()
        self._budget = self._budget or self._budget_for(None)
        return self._budget

    async def budget_alone(self) -> Budget:
        """For a caller that will send nothing."""
        try:
            return await self.budget()
        finally:
            await self.close()

    def start_connecting(self) -> asyncio.Task[ChatModel]:
        """A failure shows only when `chat` is awaited, so stored replies serve without a server."""
        self._connecting = self._connecting or asyncio.create_task(self._connect())
        return self._connecting

    async def chat(self) -> ChatModel:
        return self.connected or await asyncio.shield(self.start_connecting())

    async def close(self) -> None:
        if self._connecting:
            self._connecting.cancel()
            await asyncio.gather(self._connecting, return_exceptions=True)
        if self._transport:
            await self._transport.aclose()

    async def _connect(self) -> ChatModel:
        assert self.endpoint
        self._transport = Transport(self.endpoint)
        server = await discover(self._transport, self.settings.model)
        self._budget = self._budget or self._budget_for(server.context_tokens)
        self.connected = ChatModel(self.settings, self._transport, server, self.wallet)
        return self.connected

    def _budget_for(self, context_tokens: int | None) -> Budget:
        context_tokens = context_tokens or self._listing.context_tokens
        if self.endpoint and not context_tokens:
            context_tokens = CAUTIOUS_CONTEXT_TOKENS
            log.warning(
                "the window of %s is unknown, so %d tokens are assumed; set context_tokens to use more",
                self.settings.model,
                context_tokens,
            )
        try:
            exact_count = tiktoken.encoding_name_for_model(self.settings.model) == DEFAULT_ENCODING
        except KeyError:
            exact_count = False
        return Budget.of(self.settings, context_tokens, exact_count)


def usage_of(outcomes: Iterable[Outcome], price: Price | None) -> Usage:
    usage, cost = Usage(), 0.0
    for outcome in outcomes:
        usage.requests += 1
        usage.input_tokens += outcome.input_tokens
        usage.output_tokens += outcome.output_tokens
        if price:
            cost += price.of(outcome.input_tokens, outcome.output_tokens) * (
                BATCH_SHARE if outcome.in_batch else 1
            )
    usage.cost = round(cost, 8) if price else None
    return usage
