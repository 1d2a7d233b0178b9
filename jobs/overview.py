"""The files that cover the whole output folder."""

import json
from collections.abc import Iterator

from jobs.output import Output
from jobs.store import Store

_NO_RESULT: dict[str, object] = {"summary": None, "flagged": [], "warnings": [], "model": None, "cost": None}


def write_overview(store: Store, output: Output) -> None:
    output.write("summaries.jsonl", _lines(store))


def _lines(store: Store) -> Iterator[bytes]:
    """Every line has every field, so that a table reader finds one schema."""
    for row in store.rows("status != 'skipped'"):
        is_current = row.status in ("done", "unchanged")
        brief = json.loads(row.brief) if is_current and row.brief else _NO_RESULT
        line = {
            "id": row.id,
            "source": row.source,
            "status": "done" if is_current else row.status,
            "error": row.error,
            "result": f"{row.id}.json" if is_current else None,
            **{name: brief[name] for name in _NO_RESULT},
        }
        yield json.dumps(line).encode() + b"\n"
