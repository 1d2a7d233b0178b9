"""Bytes to a Document. What a file holds decides its reader, and its name only where the bytes cannot."""

import hashlib
import os
import re
from dataclasses import replace
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path, PurePath

import anydoc

from summarizer.document import Document
from summarizer.errors import BinaryData, DocumentError, NotADocument

MAX_FILE_BYTES = 256 * 2**20

_READERS = {
    "text": "txt text md markdown rst log",
    "html": "html htm xhtml",
    "pdf": "pdf",
    "office": "docx docm doc rtf odt pptx ppsx ppt odp xlsx xlsm xls ods epub",
    "mail": "eml",
}
READER_OF_EXTENSION = {f".{each}": reader for reader, names in _READERS.items() for each in names.split()}
_HTML_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.IGNORECASE)


def read(path: str | os.PathLike[str]) -> Document:
    """Read a file. Raises DocumentError, which names the file and the cause."""
    try:
        return read_bytes(load_file(Path(path)), os.fspath(path))
    except DocumentError as error:
        raise type(error)(f"{os.fspath(path)}: {error}") from None


def load_file(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise DocumentError(f"{(error.strerror or str(error)).lower()}; check the path") from None


def check_size(size_bytes: int) -> None:
    if size_bytes > MAX_FILE_BYTES:
        raise DocumentError(f"it is over the limit of {MAX_FILE_BYTES >> 20} MB; split it")


def read_bytes(data: bytes, name: str) -> Document:
    if not data:
        raise NotADocument("it is empty; check that it was saved or copied in full")
    # Imported on demand: a text file should not wait for a PDF library.
    reader = import_module(f"summarizer.readers.{_reader_for(data, name)}")
    try:
        document: Document = reader.read(data, name)
    except BinaryData as error:
        is_claimed = PurePath(name).suffix.lower() in READER_OF_EXTENSION
        raise (DocumentError if is_claimed else NotADocument)(str(error)) from None
    if not document.text or document.text.isspace():
        raise NotADocument("it holds no text; check that this is the right file")
    return replace(document, source=name, sha256=hashlib.sha256(data).hexdigest())


def can_recognize() -> bool:
    """Whether the `ocr` extra is installed."""
    return all(map(find_spec, ("rapidocr", "onnxruntime")))


def readers_version() -> str:
    """Changes with the readers' code and libraries, so that a job knows to read its files again."""
    code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    ocr = ["rapidocr"] if can_recognize() else []
    libraries = " ".join(map(version, ["chardet", "firecrawl-anydoc", "lxml", "pypdfium2", *ocr]))
    return hashlib.sha256(code + libraries.encode()).hexdigest()


def _reader_for(data: bytes, name: str) -> str:
    by_name = READER_OF_EXTENSION.get(PurePath(name).suffix.lower())
    by_content = anydoc.format_from_bytes(data)
    if by_content == "pdf" and (by_name not in ("text", "html") or data.startswith(b"%PDF")):
        return "pdf"
    if by_content and by_content != "pdf":
        return "office"
    if by_name in (None, "office") and _HTML_OPENING.match(data):
        return "html"
    return by_name or "text"
