"""The settings that shape a summary and the requests behind it."""

import difflib
import json
import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from summarizer.errors import UsageError

BUILTIN = "builtin"
DEFAULT_WORDS = 250
DEFAULT_MAX_COST = 10.0


ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Strategy = Literal["recursive", "sentence", "markdown", "page", "tokens", "characters", "semantic"]


class Cutting(BaseModel):
    """How breaks are chosen."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    strategy: Annotated[Strategy, ANY_CASE] = Field(
        "recursive", description=f"Where to cut: {', '.join(get_args(Strategy))}."
    )
    embedding_model: str | None = Field(
        None, description="For semantic and search: a folder, a name on the hub, or a model at base_url."
    )
    semantic_percentile: float = Field(
        90,
        gt=0,
        lt=100,
        description="The semantic strategy cuts at drops in similarity above this percentile.",
    )
    semantic_threshold: float | None = Field(
        None,
        ge=-1,
        le=1,
        description="Or it cuts wherever neighbouring sentences are less similar than this.",
    )

    @classmethod
    def of(cls, values: Mapping[str, object], origins: Mapping[str, str] | None = None) -> Self:
        """Validate `values`. `origins` says where each was typed, for the error message."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            reason = problem["msg"].removeprefix("Value error, ")
            if not problem["loc"]:
                raise UsageError(reason) from None
            name = str(problem["loc"][0])
            if problem["type"] == "extra_forbidden":
                nearest = difflib.get_close_matches(name, cls.model_fields, n=1, cutoff=0.4)
                reason = f"unknown setting; did you mean {nearest[0]}?" if nearest else "unknown setting"
            where = f" (in {origins[name]})" if origins and name in origins else ""
            raise UsageError(f"{name}{where}: {reason[0].lower()}{reason[1:]}") from None


class Settings(Cutting):
    model: str = Field(
        BUILTIN, min_length=1, description="The model's name. builtin picks sentences, offline."
    )
    base_url: str | None = Field(None, description="An OpenAI-compatible server. Default: OpenAI.")
    context_tokens: int | None = Field(
        None, gt=0, description="The model's window. Default: what the server or the price table says."
    )
    output_tokens: int | None = Field(
        None, gt=0, description="The cap on a reply. Default: a quarter of the window, at most 2,000."
    )
    chunk_tokens: int = Field(8000, gt=0, description="The most text in one request.")
    words: int | None = Field(
        None, gt=0, le=99_999, description="The summary's length. Default: 250, or what output_tokens holds."
    )
    language: str | None = Field(None, description="The summary's language. Default: the document's.")
    instructions: str | None = Field(None, description="What to stress or leave out, in your own words.")
    extra_body: dict[str, Any] = Field({}, description="More fields for each request, as a JSON object.")
    concurrency: int | None = Field(
        None, gt=0, le=1000, description="Requests at once. Default: 8, or 2 for a desktop model server."
    )
    requests_per_minute: float | None = Field(None, gt=0, description="Your request limit.")
    tokens_per_minute: float | None = Field(None, gt=0, description="Your token limit.")
    timeout: float = Field(600, gt=0, description="Seconds to wait for one reply.")
    outage_wait: float = Field(1800, ge=0, description="Seconds to wait for a server that fails in mid-run.")
    max_cost: float | Literal["none"] | None = Field(
        None, description="Dollars that one run may spend, or none. Default: 10 where the price is known."
    )
    input_price: float | None = Field(None, ge=0, description="Dollars for a million input tokens.")
    output_price: float | None = Field(None, ge=0, description="Dollars for a million output tokens.")

    def cutting(self) -> Cutting:
        """Cutting happens in workers, which have no keys, so it never uses a server's embedding model."""
        values = self.model_dump(include=set(Cutting.model_fields))
        is_local = not self.base_url or os.path.isdir(self.embedding_model or "")
        return Cutting.of(values if is_local else values | {"embedding_model": None})

    @field_validator("model")
    @classmethod
    def _builtin_in_any_case(cls, model: str) -> str:
        return BUILTIN if model.strip().lower() in (BUILTIN, "built-in") else model.strip()

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        return None if url is None else check_base_url(url)

    @field_validator("extra_body", mode="before")
    @classmethod
    def _json_object(cls, value: object) -> object:
        fields = json.loads(value) if isinstance(value, str) else value
        ours = {"model", "messages", "stream", "n", "max_tokens", "max_completion_tokens"}
        if isinstance(fields, dict) and (clash := ours & fields.keys()):
            raise ValueError(f"it may not set {min(clash)}, which the budget and the cost cap rely on")
        return json.loads(json.dumps(fields, default=str))

    @field_validator("max_cost", mode="before")
    @classmethod
    def _dollars(cls, value: object) -> object:
        if isinstance(value, str):
            value = "none" if value.strip().lower() == "none" else float(value.strip().lstrip("$"))
        if isinstance(value, bool) or (isinstance(value, int | float) and value < 0):
            raise ValueError("give dollars, or none")
        return value

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("set both input_price and output_price, or neither")
        return self


def check_base_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give a full URL, such as http://localhost:11434/v1")
    if parts.username or parts.password or parts.query:
        raise ValueError("the URL may hold no password or query; put the key in SUMMARIZER_API_KEY")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")
