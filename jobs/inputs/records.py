"""JSON Lines and CSV: one document a record, streamed."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from jobs.inputs.entry import Entry
from summarizer.errors import DocumentError
from summarizer.readers import MAX_FILE_BYTES, check_size
from summarizer.readers.text import encoding_of

RECORDS = re.compile(r"\.(?:jsonl|ndjson|(csv|tsv))(?:\.gz)?$", re.IGNORECASE)
_SAMPLE_BYTES = 2**20
_HEADER_SEARCH_LINES = 30

Record = tuple[int, Mapping[str, object] | DocumentError]


def records(file: Entry, text_field: str, id_field: str) -> Iterator[Entry]:
    seen: Counter[str] = Counter()
    with file.open() as stream:
        encoding = encoding_of(stream.read(_SAMPLE_BYTES))
        stream.seek(0)
        # A bad byte fails its own record, below, and not the file.
        lines = _lines(io.TextIOWrapper(stream, encoding, "surrogateescape"))
        is_table = (kind := RECORDS.search(file.name)) and kind[1]
        for number, (line, fields) in enumerate(_rows(lines, text_field) if is_table else _objects(lines), 1):
            if isinstance(fields, DocumentError):
                yield file.inner("#", f"line {line}", problem=fields)
                continue
            given_id = _field(fields, id_field)
            name = ("" if given_id is None else str(given_id).strip()) or str(number)
            seen[name] += 1
            entry = file.inner("#", name, is_record=True)
            if seen[name] > 1:
                entry = replace(entry, source=f"{entry.source}\t{seen[name]}")
            yield _with_text(entry, fields, text_field, line)


def _lines(text: io.TextIOWrapper) -> Iterator[str]:
    while line := text.readline(MAX_FILE_BYTES + 1):
        check_size(len(line))
        yield line


def _objects(lines: Iterable[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if line := line.strip().strip("\ufeff\x1a"):
            try:
                value = json.loads(line, strict=False)
            except (ValueError, RecursionError) as error:
                value = DocumentError(f"it is not valid JSON ({getattr(error, 'msg', error)}); mend the line")
            is_record = isinstance(value, dict | DocumentError)
            yield number, value if is_record else DocumentError("it is not a JSON object; mend the line")


def _rows(lines: Iterator[str], text_field: str) -> Iterator[Record]:
    csv.field_size_limit(MAX_FILE_BYTES)
    top = list(islice(lines, _HEADER_SEARCH_LINES))
    if not any(map(str.strip, top)):
        return
    skipped, delimiter, header = _find_header(top, text_field)
    rows = csv.reader(
        chain(top[skipped + 1 :], lines), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    while True:
        line = skipped + rows.line_num + 2
        try:
            row = next(rows, None)
        except csv.Error as error:
            last = skipped + rows.line_num + 1
            yield line, DocumentError(f"lines {line}-{last} are not valid CSV ({error}); check their quotes")
            continue
        if row is None:
            return
        if any(map(str.strip, row[len(header) :])):
            yield (
                line,
                DocumentError(f"it has more cells than the header; quote a text that holds {delimiter!r}"),
            )
        elif any(cell.strip("\x1a \t") for cell in row) and [cell.strip() for cell in row] != header:
            yield line, dict(zip(header, row, strict=False))


def _find_header(top: list[str], text_field: str) -> tuple[int, str, list[str]]:
    """The first line that names the text column, whatever titles stand above it and whatever parts its cells."""
    for number, line in enumerate(top):
        for delimiter in sorted(",;\t|", key=line.count, reverse=True):
            with suppress(csv.Error):
                cells = [
                    c.strip() for c in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                ]
                if _plain(text_field) in map(_plain, cells):
                    return number, delimiter, cells
    first_line = next(filter(None, map(str.strip, top)))
    raise DocumentError(
        f"it has no column named {text_field!r} (it begins {first_line[:80]!r}); set text_field"
    )


def _with_text(entry: Entry, fields: Mapping[str, object], text_field: str, line: int) -> Entry:
    text = _field(fields, text_field)
    if text is None and _plain(text_field) not in map(_plain, fields):
        problem = f"has no field {text_field!r} (it has {', '.join(islice(fields, 8))[:200]}); set text_field"
    elif not isinstance(text, str | None):
        problem = f"has a {text_field!r} that is not text; set text_field"
    else:
        try:
            data = (text or "").encode()
            return replace(entry, open=partial(io.BytesIO, data), size=len(data))
        except UnicodeEncodeError:
            problem = "holds bytes that are not in the file's encoding; save the file as UTF-8"
    return entry.with_problem(DocumentError(f"line {line} {problem}"))


def _field(fields: Mapping[str, object], name: str) -> object:
    if name in fields:
        return fields[name]
    return next((value for key, value in fields.items() if _plain(key) == _plain(name)), None)


def _plain(name: str) -> str:
    return re.sub(r"[\s_\ufeff-]+", "", name).casefold()
