"""HTTP through the OpenAI SDK, with its retries off and nothing sent that the server was not meant to see."""

import asyncio
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import httpx2
import openai

from summarizer.models.endpoint import Endpoint
from summarizer.models.signals import Transient, parse_json

_CONNECT_SECONDS = 5


class Unreachable(Transient):
    """No answer came."""


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    text: str
    body: Any


class Transport:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        # A proxy variable would capture a local server's traffic, and a redirect would carry text elsewhere.
        http = openai.DefaultAioHttpClient(trust_env=not endpoint.is_loopback, follow_redirects=False)
        self.client = openai.AsyncOpenAI(
            base_url=endpoint.url, api_key=endpoint.key or "none", max_retries=0, http_client=http
        )
        self._headers: dict[str, Any] = {}
        if endpoint.key_name != "OPENAI_API_KEY":
            # The SDK takes these from OPENAI_ variables, and would hand them to any server.
            custom = [
                line.partition(":")[0].strip() for line in os.getenv("OPENAI_CUSTOM_HEADERS", "").split("\n")
            ]
            self._headers = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *custom], openai.omit)
            self._headers = {k: v for k, v in self._headers.items() if k and k.lower() != "authorization"}
            self._headers["Authorization"] = f"Bearer {endpoint.key or 'none'}"

    async def send(self, path: str, seconds: float, body: Any = None, **options: Any) -> Answer:
        """GET, or POST if there is a body. Any HTTP status is an answer; no answer raises Unreachable."""
        timeout = httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
        call: Any = self.client.get if body is None else self.client.post
        arguments = {"cast_to": httpx2.Response, "options": {"headers": self._headers, "timeout": timeout}}
        try:
            # The SDK's timeout is per read, which a trickling reply outlives.
            async with asyncio.timeout(seconds):
                response = await call(
                    path, **arguments, **({} if body is None else {"body": body}), **options
                )
        except openai.APIStatusError as error:
            response = error.response
        except (TimeoutError, openai.APITimeoutError):
            raise Unreachable(f"no reply in {seconds:g} s", overload=True, maybe_billed=True) from None
        except openai.APIConnectionError as error:
            cause = error.__cause__
            reason = self.endpoint.redact(f"the connection failed: {str(cause) or type(cause).__name__}")
            raise Unreachable(reason, maybe_billed=not _never_connected(cause)) from None
        return Answer(response.status_code, response.headers, response.text, parse_json(response.text))

    async def aclose(self) -> None:
        await self.client.close()


def _never_connected(error: BaseException | None) -> bool:
    return isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
