"""OpenAI's Batch API, call by call. Only calls that are safe to repeat are retried."""

from collections.abc import AsyncIterator
from typing import Any

from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_delay

from summarizer.errors import RunStopped
from summarizer.models.chat import retry_wait
from summarizer.models.signals import Transient, describe, dig, error_in, judge_error, parse_json
from summarizer.models.transport import Answer, Transport
from summarizer.settings import Settings

FINAL_STATUSES = ("completed", "failed", "expired", "cancelled")
_TAG = "summarizer"


class BatchApi:
    def __init__(self, transport: Transport, settings: Settings) -> None:
        self._transport = transport
        self._settings = settings

    async def upload(self, tag: str, lines: bytes) -> str:
        """Raises Transient if the file may or may not be there."""
        files = [("file", (_file_name(tag), lines, "application/jsonl"))]
        return self._id(await self._once("/files", {"purpose": "batch"}, files=files))

    async def create(self, tag: str, file_id: str) -> str:
        """Raises Transient if the batch may or may not exist; `find` then tells."""
        body = {"input_file_id": file_id, "endpoint": "/v1/chat/completions", "completion_window": "24h"}
        return self._id(await self._once("/batches", body | {"metadata": {_TAG: tag}}))

    async def find(self, tag: str) -> str | None:
        async for batch in self._listing("/batches?limit=100"):
            if dig(batch, "metadata", _TAG) == tag:
                return str(batch["id"])
        return None

    async def batch(self, batch_id: str) -> Any:
        """None if the server no longer knows it."""
        answer = await self._get(f"/batches/{batch_id}", "status")
        return answer and answer.body

    async def lines(self, file_id: str) -> list[Any]:
        answer = await self._get(f"/files/{file_id}/content")
        return [parse_json(line) for line in answer.text.split("\n") if line.strip()] if answer else []

    async def delete(self, file_id: str) -> None:
        await self._get(f"/files/{file_id}", method="delete")

    async def delete_upload(self, tag: str) -> None:
        """For a file whose id we never learned."""
        listed = self._listing("/files?purpose=batch", must_exist=False)
        for file in [file async for file in listed if dig(file, "filename") == _file_name(tag)]:
            await self.delete(file["id"])

    async def _listing(self, path: str, must_exist: bool = True) -> AsyncIterator[Any]:
        after = ""
        while answer := await self._get(path + after, "data"):
            for item in answer.body["data"]:
                yield item
            if not (answer.body.get("has_more") and answer.body["data"]):
                return
            after = f"&after={answer.body['data'][-1]['id']}"
        if must_exist:
            raise self._missing()

    async def _get(self, path: str, field: str | None = None, method: str = "get") -> Answer | None:
        """`field` is one that a sound reply has."""
        patience = stop_after_delay(self._settings.outage_wait)
        try:
            async for attempt in AsyncRetrying(
                retry=retry_if_exception_type(Transient), wait=retry_wait, stop=patience, reraise=True
            ):
                with attempt:
                    answer = await self._once(path, method=method)
                    if answer and field and dig(answer.body, field) is None:
                        raise Transient("the server's reply was malformed")
        except Transient as error:
            raise RunStopped(
                f"{self._transport.endpoint.url} is failing ({error}); run again when it is back"
            ) from None
        return answer

    async def _once(self, path: str, body: Any = None, **options: Any) -> Answer | None:
        answer = await self._transport.send(path, self._settings.timeout, body, **options)
        if answer.status in (404, 405, 501):
            return None
        # A file of one line parses as a body, and that line's error is not the call's.
        if answer.status >= 300 and (error := error_in(answer.status, answer.body, answer.text)):
            judge_error(*error, answer.headers, self._transport.endpoint)
            raise RunStopped(f"the Batch API refused a call ({describe(*error, self._transport.endpoint)})")
        return answer

    def _id(self, answer: Answer | None) -> str:
        if answer is None:
            raise self._missing()
        if not isinstance(found := dig(answer.body, "id"), str):
            raise Transient("the server's reply was malformed")
        return found

    def _missing(self) -> "NoBatchApi":
        return NoBatchApi(f"{self._transport.endpoint.url} has no Batch API; run without batch")


class NoBatchApi(RunStopped):
    """Nothing was submitted."""


def _file_name(tag: str) -> str:
    return f"{_TAG}-{tag}.jsonl"
