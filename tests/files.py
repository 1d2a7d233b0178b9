"""Documents that the tests generate."""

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
