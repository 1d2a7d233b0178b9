"""Embeddings from an OpenAI-compatible server."""

from collections.abc import Sequence

import numpy as np
from tenacity import retry, retry_if_exception_type, stop_after_attempt

from summarizer.chunking.chunks import chunk_text
from summarizer.embeddings import Vectors, normalized
from summarizer.errors import DocumentError, RunStopped
from summarizer.models.chat import retry_wait
from summarizer.models.signals import Transient, dig, error_in, judge_error
from summarizer.models.transport import Transport

# Servers cut longer input without a word, and small models read 256 tokens of their own, shorter kind.
_WINDOW_TOKENS = 160
_BATCH = 64


async def embed_at_server(
    transport: Transport, model: str, texts: Sequence[str], seconds: float
) -> list[Vectors]:
    windows = [[chunk.text for chunk in chunk_text(text, max_tokens=_WINDOW_TOKENS)] for text in texts]
    flat = [window for each in windows for window in each]
    vectors = []
    try:
        for start in range(0, len(flat), _BATCH):
            vectors += await _request(transport, model, flat[start : start + _BATCH], seconds)
    except Transient as error:
        raise RunStopped(f"{transport.endpoint.url} gave no embeddings ({error}); check the server") from None
    return np.split(normalized(np.array(vectors)), np.cumsum([len(each) for each in windows[:-1]], dtype=int))


@retry(retry=retry_if_exception_type(Transient), wait=retry_wait, stop=stop_after_attempt(4), reraise=True)
async def _request(transport: Transport, model: str, texts: list[str], seconds: float) -> list[list[float]]:
    answer = await transport.send(
        "/embeddings", seconds, {"model": model, "input": texts, "encoding_format": "float"}
    )
    if error := error_in(answer.status, answer.body, answer.text):
        raise DocumentError(
            f"the server rejected it: {judge_error(*error, answer.headers, transport.endpoint).text}"
        )
    items = [dig(answer.body, "data", number) for number in range(len(texts))]
    by_index = {
        number if dig(item, "index") is None else item["index"]: dig(item, "embedding")
        for number, item in enumerate(items)
    }
    if not all(isinstance(by_index.get(number), list) for number in range(len(texts))):
        raise Transient("the server's reply was malformed")
    return [by_index[number] for number in range(len(texts))]
