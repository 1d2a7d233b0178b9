"""Where the subject changes, going by the embeddings of neighbouring sentences."""

from collections.abc import Sequence

import numpy as np

from summarizer.document import Span
from summarizer.embeddings import load_embedder
from summarizer.settings import Cutting

# One sentence says little about its subject, so a percentile compares this many on each side.
_SIDE_SENTENCES = 3


def topic_starts(text: str, sentences: Sequence[Span], cutting: Cutting) -> list[int]:
    embedder = load_embedder(cutting.embedding_model)
    if len(sentences) < 2:
        return []
    vectors = np.stack(
        [windows.mean(axis=0) for windows in embedder.embed([text[a:b] for a, b in sentences])]
    )
    side = _SIDE_SENTENCES if cutting.semantic_threshold is None else 1
    sums = np.vstack([np.zeros_like(vectors[:1]), vectors.cumsum(axis=0, dtype=np.float64)])
    gaps = np.arange(1, len(vectors))
    before = sums[gaps] - sums[np.maximum(gaps - side, 0)]
    after = sums[np.minimum(gaps + side, len(vectors))] - sums[gaps]
    similarity = (before * after).sum(axis=1) / (
        np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1) + 1e-12
    )
    if cutting.semantic_threshold is not None:
        is_cut = similarity < cutting.semantic_threshold
    else:  # One change lowers several gaps in a row; the deepest is the place.
        padded = np.pad(similarity, 1, constant_values=2)
        is_dip = (similarity < padded[:-2]) & (similarity <= padded[2:])
        is_cut = is_dip & (similarity <= np.percentile(similarity, 100 - cutting.semantic_percentile))
    return [sentences[gap].start for gap in gaps[is_cut]]
