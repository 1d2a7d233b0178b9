"""Sentence embeddings on this machine, through onnxruntime. Importing this needs the `semantic` extra."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from summarizer.errors import RunStopped, UsageError, missing_extra

try:
    import huggingface_hub
    import onnxruntime
    from tokenizers import Tokenizer
except ImportError:
    raise UsageError(f"embeddings need more packages; {missing_extra('semantic')}") from None

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# What the model reads, less two marks. Longer texts are embedded in windows, so that nothing is left out.
_WINDOW_TOKENS = 254
_WINDOW_OVERLAP = 32
_BATCH = 16

# Unit vectors, one a window of a text.
Vectors = NDArray[np.float32]


class Embedder:
    def __init__(self, model: str) -> None:
        self._session = onnxruntime.InferenceSession(
            _file(model, "onnx/model.onnx"), providers=["CPUExecutionProvider"]
        )
        tokenizer = Tokenizer.from_file(_file(model, "tokenizer.json"))
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()

    def embed(self, texts: Sequence[str]) -> list[Vectors]:
        windows = []
        for text in texts:
            opening, *ids, closing = self._tokenizer.encode(text.encode(errors="replace").decode()).ids
            starts = range(0, max(1, len(ids) - _WINDOW_OVERLAP), _WINDOW_TOKENS - _WINDOW_OVERLAP)
            windows.append([[opening, *ids[start : start + _WINDOW_TOKENS], closing] for start in starts])
        flat = [ids for each in windows for ids in each]
        # Windows of like length share a batch, so that little is spent on padding.
        order = sorted(range(len(flat)), key=lambda index: len(flat[index]))
        batches = [self._run([flat[i] for i in order[n : n + _BATCH]]) for n in range(0, len(order), _BATCH)]
        vectors = np.concatenate(batches)[np.argsort(order)]
        return np.split(vectors, np.cumsum([len(each) for each in windows[:-1]], dtype=int))

    def _run(self, batch: list[list[int]]) -> Vectors:
        ids = np.array([each + [0] * (len(batch[-1]) - len(each)) for each in batch], dtype=np.int64)
        mask = (np.arange(ids.shape[1]) < np.array([len(each) for each in batch])[:, None]).astype(np.int64)
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        wanted = {each.name: feed[each.name] for each in self._session.get_inputs()}
        states = self._session.run(None, wanted)[0]
        return normalized((states * mask[:, :, None]).sum(axis=1))


def normalized(vectors: NDArray[np.floating]) -> Vectors:
    unit: Vectors = (vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)).astype(np.float32)
    return unit


@cache
def load_embedder(model: str | None) -> Embedder:
    return Embedder(model or DEFAULT_MODEL)


def _file(model: str, name: str) -> str:
    if Path(model).is_dir():
        for path in filter(Path.is_file, (Path(model, name), Path(model, Path(name).name))):
            return str(path)
        raise UsageError(f"embedding_model: the folder {model} has no {Path(name).name}")
    try:
        cached = huggingface_hub.try_to_load_from_cache(model, name)
        return cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(model, name)
    except Exception as error:  # The hub's client has many kinds of its own.
        raise RunStopped(
            f"cannot get {name} of {model} from huggingface.co ({type(error).__name__}); "
            "check the name, or set embedding_model to a folder with model.onnx and tokenizer.json"
        ) from None
