"""Email: the subject, the body, and each attachment that is a document."""

import email
import email.policy
from collections.abc import Iterator
from email.errors import CloseBoundaryNotFoundDefect, StartBoundaryNotFoundDefect
from email.message import EmailMessage
from pathlib import PurePath

from summarizer.document import Document
from summarizer.errors import DocumentError
from summarizer.readers import READER_OF_EXTENSION, read_bytes
from summarizer.readers.builder import Builder
from summarizer.readers.html import add_html
from summarizer.readers.text import decode

MAX_NESTING = 10


def read(data: bytes, name: str) -> Document:
    builder = Builder()
    _add_message(builder, _parse(data), 0)
    return builder.document()


def _parse(data: bytes) -> EmailMessage:
    try:
        message = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=email.policy.default)
    except RecursionError:
        raise DocumentError(f"its parts are nested over {MAX_NESTING} deep; save them as files") from None
    if not any(name in message for name in ("from", "to", "subject", "content-type")):
        raise DocumentError("it has no mail headers; check the file's type")
    cut = CloseBoundaryNotFoundDefect | StartBoundaryNotFoundDefect
    if any(isinstance(defect, cut) for defect in message.defects):
        raise DocumentError("it is cut short; get or save it again")
    if message.get_content_subtype() == "encrypted" or "enveloped-data" in message.get("content-type", ""):
        raise DocumentError("it is encrypted; save a decrypted copy")
    return message


def _add_message(builder: Builder, message: EmailMessage, depth: int) -> None:
    builder.heading(str(message.get("subject", "")), 1 + bool(depth))
    for header in filter(message.__contains__, ("From", "To", "Date")):
        builder.row([header, str(message[header])], message)
    for part, part_depth in _parts(message, depth):
        name, kind = part.get_filename(), part.get_content_type()
        try:
            if kind == "message/rfc822":
                _add_message(builder, part.get_content(), part_depth + 1)
            elif name and name.lower().endswith(".eml"):
                _add_message(builder, _parse(_bytes(part)), part_depth + 1)
            elif kind == "text/html" and not name:
                add_html(builder, _text(part))
            elif kind == "text/plain" and not name:
                builder.preformatted(_text(part))
            elif _may_be_a_document(part):
                attachment = read_bytes(_bytes(part), name or "")
                builder.heading(f"Attachment: {name or kind}", 1)
                builder.include(attachment, f"attachment {name or kind}")
            elif part.is_attachment() or part.get_content_maintype() != "image":  # Inline images are logos.
                raise DocumentError(f"{kind} is not a document type")
        except DocumentError as error:
            builder.warnings.append(f"attachment {name or kind} was not read: {error}")


def _parts(part: EmailMessage, depth: int) -> Iterator[tuple[EmailMessage, int]]:
    if depth > MAX_NESTING:
        raise DocumentError(f"its parts are nested over {MAX_NESTING} deep; save them as files")
    if part.get_content_maintype() != "multipart":
        yield part, depth
        return
    children = [child for child in part.iter_parts() if isinstance(child, EmailMessage)]
    # Alternatives say the same, and the last is the richest.
    for child in children[-1:] if part.get_content_subtype() == "alternative" else children:
        yield from _parts(child, depth + 1)


def _may_be_a_document(part: EmailMessage) -> bool:
    extension = PurePath(part.get_filename() or "").suffix.lower()
    return extension in READER_OF_EXTENSION or part.get_content_maintype() in ("text", "application")


def _bytes(part: EmailMessage) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _text(part: EmailMessage) -> str:
    try:
        text: str = part.get_content() if part.get_content_charset() else decode(_bytes(part))
    except LookupError as error:
        raise DocumentError(str(error)) from None
    return text.replace("\r\n", "\n")
