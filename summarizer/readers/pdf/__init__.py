"""PDF, through PDFium: lines, less the page furniture, put in reading order and joined into paragraphs."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from itertools import groupby
from threading import Lock

import pypdfium2

from summarizer.document import Document
from summarizer.errors import DocumentError, missing_extra
from summarizer.readers import can_recognize
from summarizer.readers.builder import Builder, clean
from summarizer.readers.pdf.columns import in_reading_order
from summarizer.readers.pdf.furniture import without_furniture
from summarizer.readers.pdf.glyphs import upright_glyphs
from summarizer.readers.pdf.joining import Joiner, mend_arabic
from summarizer.readers.pdf.lines import SOFT_HYPHEN, Line, PageText
from summarizer.readers.pdf.paragraphs import Block, body_size, is_heading, is_row, paragraphs
from summarizer.readers.pdf.scans import needs_recognition, recognize

MAX_PAGES = 10_000

_UNREAD = f"not read, for want of a text layer: {{}}; {missing_extra('ocr')}"
_RECOGNIZED = "read by OCR, so check names and figures against the original: {}"
_PARTLY_RECOGNIZED = "read by OCR only in part, as some lines were too unclear: {}"
_NO_TEXT = "a picture in which OCR found no text: {}"
_DAMAGED = "damaged and not read: {}"

# PDFium is not thread-safe, even across documents.
_pdfium_lock = Lock()


def read(data: bytes, name: str) -> Document:
    builder = Builder()
    with _pdfium_lock, closing(_open(data)) as pdf:
        pages, notes = [], defaultdict(list)
        for number in range(1, len(pdf) + 1):
            lines, note = _read_page(pdf, number)
            pages.append(lines)
            notes[note].append(number)
        if count := pdf.count_attachments():
            builder.warnings.append(f"{count} attached files were not read; save them as files")
    if _UNREAD in notes and not any(
        pages[number - 1] for note in notes.keys() - {_UNREAD} for number in notes[note]
    ):
        raise DocumentError(f"it is a scan without a text layer; {missing_extra('ocr')}")
    builder.warnings += (note.format(_ranges(numbers)) for note, numbers in notes.items() if note)
    if any(pages):
        _add_pages(builder, pages)
    elif builder.warnings:
        raise DocumentError(f"no text could be read: {'; '.join(builder.warnings)}")
    return builder.document()


def _open(data: bytes) -> pypdfium2.PdfDocument:
    damaged = DocumentError("it is damaged, cut short or not a PDF; get or save it again")
    # PDFium would make do with the pages that are there, and not say so.
    end = data.rfind(b"%%EOF")
    if end < 0 or data.find(b"endobj", end) >= 0:
        raise damaged
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        is_locked = "password" in str(error) or "security" in str(error)
        raise (
            DocumentError("it is protected by a password; save a copy without one") if is_locked else damaged
        ) from None
    if len(pdf) > MAX_PAGES:
        raise DocumentError(f"it has over the limit of {MAX_PAGES:,} pages; split it")
    return pdf


def _read_page(pdf: pypdfium2.PdfDocument, number: int) -> tuple[list[Line], str]:
    """A page's lines, and the warning that it calls for, if any."""
    try:
        with closing(pdf[number - 1]) as page:
            glyphs = upright_glyphs(page)
            if not needs_recognition(page, glyphs.text):
                return PageText(glyphs, number).lines(), ""
            if not can_recognize():
                return PageText(glyphs, number).lines() if len(glyphs.text) < 500 else [], _UNREAD
            lines, unclear = recognize(page, number)
            if not lines and not glyphs.text.strip():
                return [], _NO_TEXT
            if len(glyphs.text) < 500 and sum(len(line.text) for line in lines) + unclear <= 1.5 * len(
                glyphs.text
            ):
                return PageText(glyphs, number).lines(), ""  # A slide or a photograph, not a scan.
            return lines, _PARTLY_RECOGNIZED if unclear > 0.1 * len(lines) else _RECOGNIZED
    except pypdfium2.PdfiumError:
        return [], _DAMAGED


def _ranges(numbers: Sequence[int]) -> str:
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    listed = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"page{'s' * (len(numbers) > 1)} {listed}"


def _add_pages(builder: Builder, pages: Sequence[list[Line]]) -> None:
    body = body_size([line for page in pages for line in page])
    lines = [line for page in without_furniture(pages, body) for line in in_reading_order(page)]
    joiner = Joiner(line.text for line in lines)
    for block in paragraphs(lines, body):
        builder.page = block[0].page
        if is_row(block[0]):
            builder.row((cell.text.replace(SOFT_HYPHEN, "-") for cell in block[0].cells), block[0].page)
        elif is_heading(block, body):
            level = 1 if block[0].size > 1.5 * body else 2 if block[0].size > 1.09 * body else 3
            builder.heading("".join(text + glue for _, text, glue in _by_page(block, joiner)), level)
        else:
            separator = "\n\n"
            for builder.page, text, glue in _by_page(block, joiner):
                builder.append(clean(text), separator)
                separator = glue


def _by_page(block: Block, joiner: Joiner) -> list[tuple[int, str, str]]:
    """The block's text on each of its pages, with what joins it to the next."""
    parts, pieces = [], []
    for line, following in zip(block, [*block[1:], None], strict=True):
        text, glue = (
            joiner.join(line.text, following.text) if following else (line.text.replace(SOFT_HYPHEN, "-"), "")
        )
        if following and following.page == line.page:
            pieces += [text, glue]
        else:
            text = "".join([*pieces, text])
            parts.append((line.page, text if text.isascii() else mend_arabic(text), glue))
            pieces = []
    return parts
