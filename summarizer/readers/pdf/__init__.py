"""PDF, through PDFium: lines, less the page furniture, put in reading order and joined into paragraphs."""

from collections.abc import Sequence
from contextlib import closing
from threading import Lock

import pypdfium2

from summarizer.document import Document
from summarizer.errors import DocumentError
from summarizer.readers.builder import Builder, clean
from summarizer.readers.pdf.columns import in_reading_order
from summarizer.readers.pdf.furniture import without_furniture
from summarizer.readers.pdf.joining import Joiner, mend_arabic
from summarizer.readers.pdf.lines import SOFT_HYPHEN, Line, PageText
from summarizer.readers.pdf.paragraphs import Block, body_size, is_heading, is_row, paragraphs

MAX_PAGES = 10_000

# PDFium is not thread-safe, even across documents.
_pdfium_lock = Lock()


def read(data: bytes, name: str) -> Document:
    builder = Builder()
    with _pdfium_lock:
        pages = _read_pages(data, builder)
    if any(pages):
        _add_pages(builder, pages)
    return builder.document()


def _read_pages(data: bytes, builder: Builder) -> list[list[Line]]:
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error):
            raise DocumentError("it is protected by a password; save a copy without one") from None
        raise DocumentError("it is damaged, cut short or not a PDF; get or save it again") from None
    with closing(pdf):
        if len(pdf) > MAX_PAGES:
            raise DocumentError(f"its {len(pdf):,} pages are over the limit of {MAX_PAGES:,}; split it")
        pages = []
        for number in range(1, len(pdf) + 1):
            with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as text_page:
                pages.append(PageText(text_page, number).lines())
        return pages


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
