"""What a server says about a model before any text is sent: that it exists, and its window."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from tenacity import RetryCallState, retry, retry_if_exception_type, wait_fixed

from summarizer.errors import RunStopped, UsageError
from summarizer.models.signals import (
    RateLimited,
    Transient,
    describe,
    dig,
    error_in,
    judge_error,
    key_refused,
)
from summarizer.models.transport import Answer, Transport, Unreachable

_SECONDS = 8
_LOAD_SECONDS = 300


@dataclass(frozen=True)
class Server:
    context_tokens: int | None = None
    # Desktop servers answer one request at a time, and the rest spend their timeout in its queue.
    is_desktop: bool = False
    truncates: bool = False


async def discover(transport: Transport, model: str) -> Server:
    try:
        if transport.endpoint.is_openai:
            await _confirm_at_openai(transport, model)
            return Server()
        return await _ask_compatible(transport, model)
    except Transient as error:
        raise RunStopped(
            f"cannot reach {transport.endpoint.url} ({error}); start the server, or check base_url"
        ) from None


class _Loading(Transient):
    """The server is up, and its model is not yet."""


def _out_of_patience(state: RetryCallState) -> bool:
    is_loading = state.outcome and isinstance(state.outcome.exception(), _Loading | RateLimited)
    return (state.seconds_since_start or 0) > (_LOAD_SECONDS if is_loading else 1)


@retry(retry=retry_if_exception_type(Transient), stop=_out_of_patience, wait=wait_fixed(0.6), reraise=True)
async def _get(transport: Transport, path: str) -> Answer:
    answer = await transport.send(path, _SECONDS)
    if answer.status == 503 and "loading" in answer.text.lower():
        raise _Loading("the server is still loading its model")
    error = error_in(answer.status, answer.body, answer.text)
    if transport.endpoint.is_openai and error and answer.status != 404:
        judge_error(*error, answer.headers, transport.endpoint)
    return answer


async def _confirm_at_openai(transport: Transport, model: str) -> None:
    if not transport.endpoint.key:
        raise UsageError(
            f"{model} would be asked of OpenAI, but OPENAI_API_KEY is not set; "
            "put it in .env, or set base_url for another server"
        )
    answer = await _get(transport, f"/models/{quote(model, safe='')}")
    if answer.status != 200 or not dig(answer.body, "id"):
        raise RunStopped(
            f"OpenAI has no model named {model}, so no text was sent; "
            "check model, or set base_url if it runs on another server"
        )


async def _ask_compatible(transport: Transport, model: str) -> Server:
    answer = await _get(transport, "/models")
    # Anthropic's list takes its key in another header than its chat API does.
    if answer.status == 401 and transport.endpoint.host != "api.anthropic.com":
        message = describe(401, dig(answer.body, "error") or answer.text, transport.endpoint)
        raise key_refused(message, transport.endpoint)
    entries = _items(answer.body, "data")
    entry = _named(entries, model, "id") or (entries[0] if len(entries) == 1 else None)
    if tokens := _size(dig(entry, "meta", "n_ctx")):
        return Server(tokens, is_desktop=True)
    if tokens := _size(dig(entry, "max_model_len")) or _size(dig(entry, "context_length")):
        return Server(tokens)
    root = transport.endpoint.url.removesuffix("/v1")
    for ask in (_ask_ollama, _ask_lm_studio, _ask_older_llama_cpp, _ask_litellm):
        if server := await ask(transport, root, model):
            return server
    return Server()


async def _ask_ollama(transport: Transport, root: str, model: str) -> Server | None:
    running = dig(await _peek(transport, f"{root}/api/ps"), "models")
    if not isinstance(running, list):
        return None
    if not _named(running, model, "name", "model"):
        await _load(transport, model)
        running = _items(await _peek(transport, f"{root}/api/ps"), "models")
    tokens = _size(dig(_named(running, model, "name", "model"), "context_length"))
    return Server(tokens, is_desktop=True, truncates=True)


async def _ask_lm_studio(transport: Transport, root: str, model: str) -> Server | None:
    async def entry() -> Any:
        return _named(_items(await _peek(transport, f"{root}/api/v1/models"), "models"), model, "key", "id")

    if not (found := await entry()):
        return None
    if not dig(found, "loaded_instances"):
        await _load(transport, model)
        found = await entry()
    return Server(_size(dig(found, "loaded_instances", 0, "config", "context_length")), is_desktop=True)


async def _ask_older_llama_cpp(transport: Transport, root: str, model: str) -> Server | None:
    tokens = _size(dig(await _peek(transport, f"{root}/props"), "default_generation_settings", "n_ctx"))
    return Server(tokens, is_desktop=True) if tokens else None


async def _ask_litellm(transport: Transport, root: str, model: str) -> Server | None:
    entry = _named(_items(await _peek(transport, f"{root}/model/info"), "data"), model, "model_name")
    tokens = _size(dig(entry, "model_info", "max_input_tokens"))
    return Server(tokens) if tokens else None


async def _peek(transport: Transport, url: str) -> Any:
    """The body of a page that most servers don't have."""
    try:
        return (await transport.send(url, _SECONDS)).body
    except Unreachable:
        return None


async def _load(transport: Transport, model: str) -> None:
    """A desktop server knows a model's window only once a request has made it load the model."""
    body = {"model": model, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
    answer = await transport.send("/chat/completions", _LOAD_SECONDS, body)
    if error := error_in(answer.status, answer.body, answer.text):
        judge_error(*error, answer.headers, transport.endpoint)


def _items(body: Any, key: str) -> list[Any]:
    items = dig(body, key)
    return items if isinstance(items, list) else []


def _named(entries: list[Any], model: str, *keys: str) -> Any:
    names = (model.lower(), f"{model.lower()}:latest")
    return next((entry for entry in entries for key in keys if str(dig(entry, key)).lower() in names), None)


def _size(value: Any) -> int | None:
    return value if isinstance(value, int) and value > 0 else None
