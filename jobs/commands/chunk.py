import asyncio
import json
import logging
import os
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from jobs.commands import config_from, open_inputs
from jobs.config import Config
from jobs.exits import Exit
from jobs.ids import safe_name
from jobs.output import open_output
from jobs.reading import read_all
from summarizer.chunking.chunks import Chunk, chunk_text, describe
from summarizer.chunking.figures import EMBEDDING_MODEL, Figures, estimated_tokens, figures_of
from summarizer.chunking.leaves import cut_leaves
from summarizer.chunking.rulers import TokenRuler
from summarizer.document import Document
from summarizer.errors import RunStopped, UsageError
from summarizer.models.session import Session
from summarizer.render.cuts import cuts_page
from summarizer.render.phrases import printable
from summarizer.words import one_line

log = logging.getLogger("summarizer")

_PRESETS = {"800/400": (800, 400), "1024/200": (1024, 200), "512/64": (512, 64)}
_PRESETS |= {"openai": _PRESETS["800/400"], "llamaindex": _PRESETS["1024/200"]}


def main(arguments: Namespace) -> int:
    config = config_from(arguments)
    anywhere = config.job.model_copy(update={"out": os.devnull})  # A saved text may be cut too.
    named, _ = read_all(anywhere, open_inputs(anywhere))
    if len(named) != 1:
        raise (UsageError if named else RunStopped)(f"chunk takes one document, and found {len(named)}")
    name, document = named[0]
    for warning in document.warnings:
        log.warning("warning: %s", warning)
    size, overlap = _PRESETS.get(arguments.preset, (arguments.size, None))
    if arguments.overlap is not None or arguments.overlap_ratio is not None:
        overlap = arguments.overlap

    def cut(size: int | None) -> list[Chunk]:
        if size is None and overlap is None and arguments.overlap_ratio is None:
            return _as_run_would(document, config, arguments.encoding)
        options = config.job.cutting().model_dump()
        ratio, encoding = arguments.overlap_ratio, arguments.encoding
        return chunk_text(document, "", size, ratio, encoding=encoding, overlap_tokens=overlap, **options)

    form = arguments.format or ("array" if arguments.json else "table")
    if arguments.sizes:
        rows = {each: figures_of(document.text, cut(each), arguments.encoding) for each in arguments.sizes}
        as_json = json.dumps([{"size": each, **figures._asdict()} for each, figures in rows.items()])
        print(_comparison(rows) if form == "table" else as_json)
        return Exit.DONE
    chunks = cut(size)
    figures = figures_of(document.text, chunks, arguments.encoding)
    about = {"source": document.source, "strategy": config.job.strategy, "encoding": arguments.encoding}
    print(
        _table(document, chunks, figures)
        if form == "table"
        else _export(form, chunks, about | figures._asdict(), document)
    )
    if arguments.html is not None:
        description = (
            f"{config.job.strategy}: {len(chunks):,} chunks of up to {figures.largest_chunk:,} tokens"
        )
        _write_page(
            cuts_page(document.text, chunks, name, description), arguments.html, name, document, config
        )
    return Exit.DONE


def _as_run_would(document: Document, config: Config, encoding: str) -> list[Chunk]:
    budget = asyncio.run(Session(config.job, config.variables).budget_alone())
    log.info("these are the cuts that run would make: %s", budget.arithmetic())
    spans = (leaf.span for leaf in cut_leaves(document, budget))
    return describe(
        document, spans, TokenRuler(document.text, encoding), config.job.strategy, document.source, None
    )


def _export(form: str, chunks: list[Chunk], about: dict[str, object], document: Document) -> str:
    records = [asdict(chunk) for chunk in chunks]
    if form == "json":
        return json.dumps({**about, "estimated_tokens": estimated_tokens(document.text), "chunks": records})
    if form == "jsonl":
        return "\n".join(map(json.dumps, records))
    return json.dumps([chunk.text for chunk in chunks] if form == "strings" else records)


def _table(document: Document, chunks: list[Chunk], figures: Figures) -> str:
    lines = [f"{'chunk':>5} {'characters':>17} {'tokens':>7} {'page':>5}  begins"]
    for chunk in chunks:
        span, opening = f"{chunk.start_char}-{chunk.end_char}", printable(one_line(chunk.text[:200])[:56])
        lines.append(f"{chunk.index:5} {span:>17} {chunk.n_tokens:7} {chunk.page or '':>5}  {opening}")
    estimates = "; ".join(f"{model} {count:,}" for model, count in estimated_tokens(document.text).items())
    rows = {
        "tokens": f"{figures.tokens:,}, at {figures.characters_per_token} characters a token",
        "chunks": f"{figures.chunks:,}, the largest of {figures.largest_chunk:,} tokens",
        "with overlap": f"{figures.tokens_with_overlap:,} tokens",
        "embedding cost": f"${figures.embedding_cost:.6f} with {EMBEDDING_MODEL}",
        "estimates": f"{estimates} (tokens, not counted exactly)",
    }
    return "\n".join([*lines, "", *(f"{name:16}{value}" for name, value in rows.items())])


def _comparison(rows: dict[int, Figures]) -> str:
    lines = [f"{'size':>7} {'chunks':>8} {'largest':>8} {'tokens with overlap':>20} {'embedding cost':>15}"]
    for size, each in rows.items():
        cost = f"${each.embedding_cost:.6f}"
        lines.append(
            f"{size:7} {each.chunks:8,} {each.largest_chunk:8,} {each.tokens_with_overlap:20,} {cost:>15}"
        )
    return "\n".join(lines)


def _write_page(page: str, path: str, name: str, document: Document, config: Config) -> None:
    if not path:
        output = open_output(config.job, writer=f"chunk-{os.getpid()}")
        output.write(path := f"checks/{safe_name(name)}.chunks.html", [page.encode()])
        path = output.locate(path)
    elif os.path.realpath(path) == document.source or not path.lower().endswith((".html", ".htm")):
        raise UsageError(f"--html would overwrite {path}; name another .html file")
    else:
        Path(path).write_text(page, encoding="utf-8")
    log.info("wrote %s", path)
