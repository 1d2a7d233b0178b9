"""Office formats, through anydoc's document model. Only its local parser is called."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator

import anydoc

from summarizer.document import Document
from summarizer.errors import DocumentError
from summarizer.readers.builder import Builder
from summarizer.readers.packages import SLIDE_MARK, check_package, with_slide_marks


def read(data: bytes, name: str) -> Document:
    parsed = _parse(data, anydoc.format_from_bytes(data) or anydoc.format_from_path(name))
    builder = Builder()
    _add_blocks(builder, parsed.blocks)
    if parsed.notes:
        builder.heading("Footnotes", 1)
        for note in parsed.notes:
            builder.paragraph(_flat(note.blocks))
    document = builder.document()
    if parsed.assets and not document.text.strip():
        raise DocumentError("it holds only pictures; save it as a PDF, which OCR can read")
    return document


def _parse(data: bytes, kind: anydoc.Format | None) -> anydoc.Document:
    try:
        if kind == "rtf" and _is_cut_rtf(data):
            raise DocumentError("it is cut short; get or save it again")
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as package:
                check_package(package)
                data = with_slide_marks(package) if kind == "pptx" else data
        return anydoc.to_document(data, kind)
    except anydoc.ResourceLimitError as error:
        raise DocumentError(f"it is past a limit on unpacked size or nesting ({error}); split it") from None
    except (
        anydoc.ConvertError,
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        SyntaxError,
        RuntimeError,
    ) as error:
        if isinstance(error, anydoc.EncryptedError) or "is encrypted" in str(error):
            raise DocumentError("it is protected by a password; save a copy without one") from None
        raise DocumentError(
            f"it is damaged, cut short or not what its name says ({error}); save it again"
        ) from None


def _is_cut_rtf(data: bytes) -> bool:
    """The converter would take what is there. Raw pictures may hold any bytes, so braces prove nothing then."""
    bare = re.sub(rb"\\[\\{}]", b"", data)
    return b"\\bin" not in bare and bare.count(b"{") > bare.count(b"}")


def _add_blocks(builder: Builder, blocks: Iterable[anydoc.Block]) -> None:
    for block in blocks:
        text = _own_text(block)
        if text.startswith(SLIDE_MARK):
            builder.page = int(text[1:])
        elif block.kind == "heading":
            builder.heading(text, block.level or 1)
        elif block.table and block.table.kind == "data":
            for row in block.table.grid:
                builder.row((_flat(slot.cell.blocks) for slot in row if slot.cell), block)
        else:
            builder.paragraph(text)
            _add_blocks(builder, _children(block))


def _children(block: anydoc.Block) -> Iterator[anydoc.Block]:
    yield from block.blocks or ()
    for item in block.list.items if block.list else ():
        yield from item.blocks
    for row in block.table.grid if block.table else ():
        for slot in row:
            yield from slot.cell.blocks if slot.cell else ()


def _flat(blocks: Iterable[anydoc.Block]) -> str:
    return " ".join(f"{_own_text(block)} {_flat(_children(block))}" for block in blocks)


def _own_text(block: anydoc.Block) -> str:
    return block.text or _inline_text(block.content or ())


def _inline_text(inlines: Iterable[anydoc.Inline]) -> str:
    return "".join(
        " " if inline.kind == "line_break" else inline.text or _inline_text(inline.content or ())
        for inline in inlines
    )
