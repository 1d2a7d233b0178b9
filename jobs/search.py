"""The chunks nearest in meaning to a query. Chunks and embeddings are stored by content."""

import hashlib
import heapq
import io
import json
import logging
import sqlite3
import time
from collections.abc import Sequence
from contextlib import aclosing, closing
from dataclasses import asdict
from typing import Any

import numpy as np

from jobs import work
from jobs.config import Config
from jobs.keys import key_of
from jobs.output import state_folder
from jobs.reading import note_trouble, payloads
from jobs.store import Store
from jobs.workers import Workers, open_workers
from summarizer.embeddings import DEFAULT_MODEL, Vectors, load_embedder, normalized
from summarizer.errors import DocumentError
from summarizer.models.embedding import embed_at_server
from summarizer.models.endpoint import Endpoint
from summarizer.models.transport import Transport
from summarizer.readers import readers_version

log = logging.getLogger("summarizer")

_BATCH_CHUNKS = 128


class Search:
    def __init__(self, config: Config, size: int) -> None:
        self.failures: list[str] = []
        self._job = job = config.job
        self._size = size
        self._local_model = job.cutting().embedding_model
        is_remote = job.embedding_model and not self._local_model
        self._endpoint = Endpoint.of(job, config.variables) if is_remote else None
        self._model = [self._endpoint and self._endpoint.url, job.embedding_model or DEFAULT_MODEL]
        self._recipe = [readers_version(), size, job.cutting().model_dump()]

    async def run(self, query: str, top: int, standard_input: bytes) -> list[dict[str, Any]]:
        folder = state_folder(self._job)
        folder.mkdir(parents=True, exist_ok=True)
        best: list[dict[str, Any]] = []
        with Store(folder) as store, closing(open_workers(self._job)) as workers:
            cache = _Cache(store.db)
            (asked,) = normalized((await self._vectors(cache, [query]))[0].mean(axis=0, keepdims=True))
            for payload in payloads(self._job, self.failures, standard_input):
                try:
                    chunks = await self._chunks(cache, workers, payload)
                    vectors = await self._vectors(cache, [chunk["text"] for chunk in chunks])
                except DocumentError as error:
                    note_trouble(payload.source, error, self.failures)
                    continue
                # A long chunk is as near as its nearest window.
                scores = (round(float((windows @ asked).max()), 4) for windows in vectors)
                found = (
                    {**c, "source": payload.source, "score": s} for c, s in zip(chunks, scores, strict=True)
                )
                best = heapq.nlargest(top, [*best, *found], key=lambda chunk: chunk["score"])
        return best

    async def _chunks(self, cache: "_Cache", workers: Workers, payload: work.Payload) -> list[dict[str, Any]]:
        key = key_of(hashlib.sha256(payload.data).hexdigest(), payload.name.rpartition(".")[2], self._recipe)
        if (stored := cache.get(key)) is None:
            chunks, warnings = await workers.run(work.chunk_payload, payload, self._size, self._job.cutting())
            cache.put(key, stored := json.dumps([list(map(asdict, chunks)), warnings]).encode())
        records, warnings = json.loads(stored)
        for warning in warnings:
            log.warning("warning: %s: %s", payload.source, warning)
        return [record for record in records if record["text"].strip()]

    async def _vectors(self, cache: "_Cache", texts: Sequence[str]) -> list[Vectors]:
        found = {text: cache.get(key_of(text, self._model)) for text in texts}
        missing = [text for text, stored in found.items() if stored is None]
        cache.commit()  # A run may be writing too, so nothing slow happens inside a transaction.
        for start in range(0, len(missing), _BATCH_CHUNKS):
            batch = missing[start : start + _BATCH_CHUNKS]
            for text, vectors in zip(batch, await self._embed(batch), strict=True):
                np.save(file := io.BytesIO(), vectors)
                found[text] = cache.put(key_of(text, self._model), file.getvalue())
            cache.commit()
        return [np.load(io.BytesIO(found[text] or b"")) for text in texts]

    async def _embed(self, texts: Sequence[str]) -> list[Vectors]:
        if not self._endpoint:
            return load_embedder(self._local_model).embed(texts)
        async with aclosing(Transport(self._endpoint)) as transport:
            return await embed_at_server(transport, self._job.embedding_model or "", texts, self._job.timeout)


class _Cache:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.commit = db.commit

    def get(self, key: str) -> bytes | None:
        found = self._db.execute("SELECT value, used_at FROM search_cache WHERE key = ?", (key,)).fetchone()
        if found and found[1] < time.time() - 86400:
            self.put(key, found[0])
        return found[0] if found else None

    def put(self, key: str, value: bytes) -> bytes:
        self._db.execute("REPLACE INTO search_cache VALUES (?, ?, ?)", (key, value, time.time()))
        return value
