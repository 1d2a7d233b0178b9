"""What a server's answer means: a reply, a reason to try again, or a reason to stop. The body decides first."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from summarizer.errors import RunStopped
from summarizer.models.endpoint import Endpoint
from summarizer.replies import Kind, Outcome

_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum context length|exceed the configured limit"
    r"|(?:longer|greater) than the context length|exceeds the available context|ContextWindowExceeded"
    r"|prompt is too long|exceeds the maximum number of tokens|request too large",
    re.IGNORECASE,
)
_NO_QUOTA = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(?:spend|usage)_limit_exceeded|\"quotaId\": \"\w*PerDay"
)
_FILTERED = re.compile(r"content_filter|content_policy|moderation|flagged", re.IGNORECASE)
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|model .{0,80}(?:not found|not exist)|(?:invalid|not a valid) model", re.I
)
_WRONG_KEY = re.compile(r"invalid_api_key|API_KEY_INVALID|API key not valid")
_UNSUPPORTED = re.compile(r"unsupported_(?:value|parameter)|unknown_parameter|unrecognized request", re.I)
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class Transient(Exception):
    """A failure in transport: the same request may well succeed later."""

    def __init__(
        self, reason: str, *, wait: float | None = None, overload: bool = False, maybe_billed: bool = False
    ) -> None:
        super().__init__(reason)
        self.wait = wait
        self.overload = overload
        self.maybe_billed = maybe_billed


class RateLimited(Transient):
    """The server is well, and wants less."""


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def error_in(status: int, body: Any, text: str) -> tuple[int, Any] | None:
    """The real status and the error, which may be wrapped in a list or arrive inside a 200."""
    body = body[0] if isinstance(body, list) and body else body
    error = dig(body, "error") or dig(body, "choices", 0, "error")
    if status < 300 and not error:
        return None
    if status < 300:
        code = str(dig(error, "code"))
        status = int(code) if code.isdigit() else 429 if "rate_limit" in code else 502
    return status, error or body or text


def judge_error(status: int, error: Any, headers: Mapping[str, str], endpoint: Endpoint) -> Outcome:
    """Returns what concerns only this request; raises Transient or RunStopped for the rest."""
    whole, message = json.dumps(error), describe(status, error, endpoint)
    if _NO_QUOTA.search(whole) or status == 402:
        raise RunStopped(f"the quota at {endpoint.host} is spent ({message}); add credit, then run again")
    if _OVERFLOW.search(whole) or status == 413:
        return Outcome(Kind.OVERFLOW, message)
    if status == 429:
        raise RateLimited(message, wait=advised_wait(headers, whole), overload=True)
    if status in (408, 409) or status >= 500:
        raise Transient(message, wait=advised_wait(headers, whole))
    if _FILTERED.search(whole):
        return Outcome(Kind.REJECTED, message)
    if status in (401, 403) or _WRONG_KEY.search(whole):
        raise key_refused(message, endpoint)
    if status == 404 or _UNKNOWN_MODEL.search(whole):
        raise RunStopped(f"{endpoint.url} has no such model or path ({message}); check model and base_url")
    if _UNSUPPORTED.search(whole):
        raise RunStopped(f"{endpoint.url} refused a parameter ({message}); check extra_body and model")
    if status not in (400, 422):
        raise RunStopped(f"{endpoint.url} is not a chat API ({message}); check base_url")
    return Outcome(Kind.REJECTED, message)


def key_refused(message: str, endpoint: Endpoint) -> RunStopped:
    problem = "refused the key" if endpoint.key else "needs a key"
    return RunStopped(f"{endpoint.url} {problem} ({message}); set {endpoint.key_name} in .env")


def describe(status: int, error: Any, endpoint: Endpoint) -> str:
    message = _plain(str(dig(error, "message") or dig(error, "detail") or error))
    return f"HTTP {status}: {' '.join(endpoint.redact(message).split())[:300]}"


def read_completion(body: Any) -> tuple[Kind, str, bool]:
    """The reply's kind, its text without any thinking, and whether the model thought."""
    choice = dig(body, "choices", 0)
    message, finish = dig(choice, "message"), dig(choice, "finish_reason")
    content = dig(message, "content") or ""
    if isinstance(content, list):
        content = "".join(str(dig(part, "text") or "") for part in content)
    if not isinstance(message, dict) or not isinstance(content, str) or finish in ("error", "abort"):
        raise Transient("the server's reply was malformed", maybe_billed=True)
    # The opening tag may be in the chat template, and the closing one may never have come.
    text = re.split(r"<think(?:ing)?>", re.split(r"</think(?:ing)?>", content)[-1])[0]
    thought = bool(text != content or message.get("reasoning") or message.get("reasoning_content"))
    text = _plain(text).strip()
    if message.get("refusal") or finish == "content_filter":
        return Kind.REFUSED, _plain(str(message.get("refusal") or "content filter")), thought
    if str(finish).lower() in ("length", "max_tokens", "model_length"):
        return Kind.CUT_OFF, text, thought
    return Kind.COMPLETE if text else Kind.EMPTY, text, thought


def was_truncated(sent_tokens: int, read_tokens: int, window: int | None) -> bool:
    """Ollama drops what overflows and answers 200; only its token count tells. Tokenizers differ a little."""
    if read_tokens < 250:  # No window is this small: the figure is a placeholder.
        return False
    nearest_power = 1 << round(read_tokens * 1.4).bit_length() - 1
    return (
        read_tokens < 0.6 * sent_tokens
        or (abs(read_tokens - nearest_power) <= 4 and read_tokens < 0.97 * sent_tokens)
        or (window is not None and (0 <= read_tokens - window // 2 <= 4 or read_tokens >= window - 1))
    )


def advised_wait(headers: Mapping[str, str], error: str) -> float | None:
    milliseconds = seconds_in(headers.get("retry-after-ms", ""))
    wait = milliseconds / 1000 if milliseconds else seconds_in(headers.get("retry-after", ""))
    if not wait:
        try:
            wait = parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
        except ValueError:
            said = re.search(r'(?:"retryDelay": "|try again in )((?:[\d.]+(?:ms|s|m|h))+)', error)
            wait = seconds_in(said[1]) if said else None
    return wait if wait and wait > 0 else None


def seconds_in(duration: str) -> float | None:
    """Reads "20", "1.5s" and "6m0s"."""
    part = r"(\d++(?:\.\d+)?)(ms|s|m|h|)"
    if not re.fullmatch(f"(?:{part})+", duration.strip()):
        return None
    return sum(float(number) * _UNITS[unit or "s"] for number, unit in re.findall(part, duration))


def dig(value: Any, *path: str | int) -> Any:
    """Bodies are unvalidated, so any step of a path may be missing or of another type."""
    for step in path:
        try:
            value = None if isinstance(value, str) else value[step]
        except (LookupError, TypeError):
            return None
    return value


def _plain(text: str) -> str:
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "", text)
