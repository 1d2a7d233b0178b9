"""HTTP through the OpenAI SDK, with its retries off and nothing sent that the server was not meant to see."""

import asyncio
import os
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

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
        import openai  # It takes a second, which the built-in model and an idle run are spared.

        self.endpoint = endpoint
        # A proxy variable would capture a local server's traffic, and a redirect would carry text elsewhere.
        http = openai.DefaultAioHttpClient(trust_env=not endpoint.is_loopback, follow_redirects=False)
        self._client = openai.AsyncOpenAI(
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

    async def send(
        self, path: str, seconds: float, body: Any = None, method: str = "get", files: Any = None
    ) -> Answer:
        """A body makes it a POST. Any HTTP status is an answer; no answer raises Unreachable."""
        import httpx2
        import openai

        timeout = httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
        headers = self._headers | ({"Content-Type": "multipart/form-data"} if files else {})
        call = (
            getattr(self._client, method)
            if body is None
            else partial(self._client.post, body=body, files=files)
        )
        try:
            # The SDK's timeout is per read, which a trickling reply outlives.
            async with asyncio.timeout(seconds):
                response = await call(
                    path, cast_to=httpx2.Response, options={"headers": headers, "timeout": timeout}
                )
        except openai.APIStatusError as error:
            response = error.response
        except (TimeoutError, openai.APITimeoutError):
            raise Unreachable(f"no reply in {seconds:g} s", overload=True, maybe_billed=True) from None
        except openai.APIConnectionError as error:
            cause = error.__cause__
            reason = self.endpoint.redact(f"the connection failed: {str(cause) or type(cause).__name__}")
            never_connected = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout)
            raise Unreachable(reason, maybe_billed=not never_connected) from None
        return Answer(response.status_code, response.headers, response.text, parse_json(response.text))

    async def aclose(self) -> None:
        await self._client.close()
