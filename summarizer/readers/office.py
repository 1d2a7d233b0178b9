"""Office formats, through anydoc's document model. Only its local parser is called."""

from collections.abc import Iterable, Iterator

import anydoc

from summarizer.document import Document
from summarizer.errors import DocumentError
from summarizer.readers.builder import Builder


def read(data: bytes, name: str) -> Document:
    try:
        parsed = anydoc.to_document(data, anydoc.format_from_bytes(data) or anydoc.format_from_path(name))
    except anydoc.EncryptedError:
        raise DocumentError("it is protected by a password; save a copy without one") from None
    except anydoc.ResourceLimitError as error:
        raise DocumentError(f"it is past a limit on unpacked size or nesting ({error}); split it") from None
    except anydoc.ConvertError as error:
        raise DocumentError(f"it is damaged or not what its name says ({error}); save it again") from None
    builder = Builder()
    _add_blocks(builder, parsed.blocks)
    if parsed.notes:
        builder.heading("Footnotes", 1)
        for note in parsed.notes:
            builder.paragraph(_flat(note.blocks))
    return builder.document()


def _add_blocks(builder: Builder, blocks: Iterable[anydoc.Block]) -> None:
    for block in blocks:
        if block.kind == "heading":
            builder.heading(_own_text(block), block.level or 1)
        elif block.table and block.table.kind == "data":
            for row in block.table.grid:
                builder.row((_flat(slot.cell.blocks) for slot in row if slot.cell), block)
        else:
            builder.paragraph(_own_text(block))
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
