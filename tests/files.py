"""Documents that the tests generate."""

import io
import zipfile
from email.message import EmailMessage

import docx
import openpyxl
import pptx
import pypdfium2
from fpdf import FPDF


def new_pdf():
    document = FPDF(unit="pt", format="letter")
    document.set_margins(72, 72)
    document.set_font("Helvetica", size=11)
    return document


def pdf(*pages):
    document = new_pdf()
    for text in pages:
        document.add_page()
        document.multi_cell(0, 14, text)
    return bytes(document.output())


def scanned(data, keep_text_on=()):
    """The PDF with pictures of its pages in their place."""
    original, document = pypdfium2.PdfDocument(data), new_pdf()
    for page in original:
        document.add_page()
        document.image(page.render(scale=2).to_pil(), 0, 0, 612, 792)
    result = pypdfium2.PdfDocument(bytes(document.output()))
    for index in keep_text_on:
        del result[index]
        result.import_pages(original, [index], index)
    return saved(result)


def saved(document):
    document.save(data := io.BytesIO())
    return data.getvalue()


def zipped(parts):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return data.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        return {name: package.read(name) for name in package.namelist()}


def word(*paragraphs):
    document = docx.Document()
    document.add_heading("Findings", 1)
    document.add_paragraph(paragraphs[0])
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("North", "412"), strict=True):
        cell.text = text
    for paragraph in paragraphs[1:]:
        document.add_paragraph(paragraph)
    return saved(document)


def slides(*texts):
    deck = pptx.Presentation()
    for number, text in enumerate(texts, 1):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = f"Slide {number}", text
        slide.notes_slide.notes_text_frame.text = f"Say point {number}."
    return saved(deck)


def workbook(text):
    book = openpyxl.Workbook()
    book.active.append([text, 412])
    book.create_sheet("Other").append(["South", 7])
    return saved(book)


def open_document(text):
    names = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "text"))
    body = f"<office:body><office:text><text:p>{text}</text:p></office:text></office:body>"
    content = f"<office:document-content {names}>{body}</office:document-content>"
    return zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})


def ebook(text):
    root = '<container><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>'
    manifest = '<manifest><item id="one" href="one.xhtml" media-type="application/xhtml+xml"/></manifest>'
    package = f'<package xmlns="http://www.idpf.org/2007/opf">{manifest}<spine><itemref idref="one"/></spine></package>'
    page = f'<html xmlns="http://www.w3.org/1999/xhtml"><body><p>{text}</p></body></html>'
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": root,
            "book.opf": package,
            "one.xhtml": page,
        }
    )


def mail(text, **attachments):
    message = EmailMessage()
    message["Subject"] = "Findings"
    message.set_content(text)
    message.add_alternative(f"<p>{text}</p>", subtype="html")
    for extension, data in attachments.items():
        message.add_attachment(
            data, maintype="application", subtype="octet-stream", filename=f"file.{extension}"
        )
    return bytes(message)


MAKERS = {
    "pdf": pdf,
    "docx": word,
    "pptx": slides,
    "xlsx": workbook,
    "odt": open_document,
    "epub": ebook,
    "eml": mail,
    "rtf": lambda text: rf"{{\rtf1\ansi{{\fonttbl{{\f0 Arial;}}}}\f0 {text}\par}}".encode(),
}
