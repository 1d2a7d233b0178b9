"""What a model costs, from the user or from the table of hosted models, and the cap on a run."""

import re
from dataclasses import dataclass

from summarizer.errors import Postponed, UsageError
from summarizer.models.endpoint import Endpoint
from summarizer.settings import DEFAULT_MAX_COST, Settings

BATCH_SHARE = 0.5
OPENAI_MODEL = re.compile(r"(?:openai/)?(?:gpt-\d|o\d|chatgpt-)[^:]*")


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens."""

    input: float
    output: float
    # What an input token costs on top when the provider writes it to its prompt cache.
    cache_write_surcharge: float = 0

    def of(self, input_tokens: float, output_tokens: float, cache_write_tokens: float = 0) -> float:
        surcharge = self.cache_write_surcharge * cache_write_tokens
        return (self.input * input_tokens + self.output * output_tokens + surcharge) / 1e6


@dataclass(frozen=True)
class Listing:
    price: Price | None = None
    context_tokens: int | None = None


def look_up(settings: Settings, endpoint: Endpoint) -> Listing:
    """A name alone counts only for OpenAI's models: a local "deepseek-r1:8b" is not the paid one."""
    from_openai = endpoint.is_openai or bool(OPENAI_MODEL.fullmatch(settings.model))
    listing = Listing() if endpoint.is_loopback else _from_table(settings, settings.model, endpoint.url)
    if from_openai and not listing.price:
        listing = _from_table(settings, settings.model.removeprefix("openai/"), "https://api.openai.com")
    if settings.input_price is None or settings.output_price is None:
        return listing
    return Listing(Price(settings.input_price, settings.output_price), listing.context_tokens)


def _from_table(settings: Settings, model: str, url: str) -> Listing:
    from genai_prices import Usage, calc_price  # Half a second to import, and local models never need it.

    # Rates rise with a request's size, so take those of our largest.
    tokens = settings.chunk_tokens + 1000
    try:
        found = calc_price(Usage(input_tokens=tokens, output_tokens=tokens), model, provider_api_url=url)
        cached = calc_price(
            Usage(input_tokens=tokens, cache_write_tokens=tokens), model, provider_api_url=url
        )
    except LookupError:
        return Listing()
    dollars = found.input_price, found.output_price, cached.input_price - found.input_price
    price = Price(*(max(0.0, float(each * 10**6 / tokens)) for each in dollars))
    return Listing(price, found.model.context_window)


class Wallet:
    """Holds back the most that each request in flight can cost, so that the cap is never passed."""

    def __init__(self, settings: Settings, price: Price | None) -> None:
        if price is None and isinstance(settings.max_cost, float):
            raise UsageError(
                f"max_cost is set, but the price of {settings.model} is unknown; "
                "set input_price and output_price (dollars for a million tokens)"
            )
        cap = DEFAULT_MAX_COST if settings.max_cost is None else settings.max_cost
        self.cap = None if price is None or cap == "none" else cap
        self.price = price
        self.requests = 0
        self.spent = 0.0
        self._held = 0.0

    @property
    def cost(self) -> float | None:
        return None if self.price is None else self.spent

    def hold(self, dollars: float) -> bool:
        if self.cap is not None and self.spent + self._held + dollars > self.cap:
            return False
        self._held += dollars
        return True

    def refusal(self) -> Postponed:
        return Postponed(f"max_cost (${self.cap:g}) is reached")

    def settle(self, held: float, spent: float) -> None:
        """A hold that is never settled stays: a lost reply may have been billed."""
        self._held -= held
        self.spent += spent
