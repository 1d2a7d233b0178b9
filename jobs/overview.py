"""The files that cover the whole output folder: index.html for people, summaries.jsonl for programs."""

import json
from collections.abc import Iterator
from typing import Any

from jobs.output import Output
from jobs.store import Row, Store
from summarizer.render.html import render_page
from summarizer.render.phrases import dollars, printable

_NO_RESULT: dict[str, object] = {"summary": None, "flagged": [], "warnings": [], "model": None, "cost": None}
_OPENING_CHARACTERS = 300


def write_overview(store: Store, output: Output) -> None:
    output.write("summaries.jsonl", _lines(store))
    latest = store.db.execute("SELECT path FROM digests ORDER BY number DESC LIMIT 1").fetchone()
    digest = latest and latest[0].removesuffix(".json") + ".html"
    page = render_page("index", title="Summaries", rows=map(_index_row, store.rows()), digest=digest)
    output.write("index.html", map(str.encode, page))


def _current(row: Row) -> dict[str, Any] | None:
    return json.loads(row.brief) if row.brief and row.is_current else None


def _index_row(row: Row) -> dict[str, object]:
    if not (brief := _current(row)):
        return {"id": row.id, "status": row.status, "text": printable(row.error or "")}
    opening = printable(brief["opening"])
    return {
        "id": row.id,
        "status": "done",
        "text": opening[:_OPENING_CHARACTERS] + "…" * (len(opening) > _OPENING_CHARACTERS),
        "warning": "; ".join(brief["warnings"][:2]),
        "flags": len(brief["flagged"]),
        "cost": None if brief["cost"] is None else dollars(brief["cost"]),
    }


def _lines(store: Store) -> Iterator[bytes]:
    """Every line has every field, so that a table reader finds one schema."""
    for row in store.rows("status != 'skipped'"):
        brief = _current(row)
        line = {
            "id": row.id,
            "source": row.source,
            "status": "done" if brief else row.status,
            "error": row.error,
            "result": f"{row.id}.json" if brief else None,
            **{name: brief[name] if brief else blank for name, blank in _NO_RESULT.items()},
        }
        yield json.dumps(line).encode() + b"\n"
