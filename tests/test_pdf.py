import textwrap

import pypdfium2
import pytest

from summarizer import read
from summarizer.errors import DocumentError
from summarizer.readers.pdf.joining import Joiner
from tests.conftest import write
from tests.files import new_pdf, pdf, saved, scanned
from tests.scripted import report

PROSE = " ".join(report(200).split())


def read_pdf(document):
    return read(write("a.pdf", document if isinstance(document, bytes) else bytes(document.output())))


def draw(document, lines, left=72, top=100, size=11, style=""):
    document.set_font("Helvetica", style, size)
    for number, line in enumerate(lines):
        document.text(left, top + 1.25 * size * number, line)


def test_a_sentence_crosses_pages_past_footnotes_headers_and_page_numbers():
    document, lines = new_pdf(), textwrap.wrap(PROSE, 80)
    for page in range(3):
        document.add_page()
        draw(document, [f"Annual report, sheet {page + 41}"], top=40, size=9)
        draw(document, ["Findings"] * (page == 0), top=75, size=16, style="B")
        draw(document, lines[5 * page : 5 * page + 5] if page < 2 else lines[10:])
        draw(document, ["A footnote stands here."] * (page == 0), top=700, size=8)
        draw(document, [str(page + 1)], left=300, top=760)
    found = read_pdf(document)
    assert found.text == f"Findings\n\n{PROSE}\n\nA footnote stands here.\n"
    assert [
        found.page_at(found.text.index(each)) for each in (lines[4], lines[5], lines[10], "A footnote")
    ] == [1, 2, 3, 1]
    assert found.section_at(100) == "Findings"


def test_content_that_only_looks_like_a_header_stays():
    text = read_pdf(
        pdf(*(f"Site {n} closed.\n\n\nIt had {n + 400} staff.\n\n\n{n * n + 400}" for n in range(1, 6)))
    ).text
    assert (text.count("closed"), text.count("staff"), text.count("425")) == (5, 5, 1)


@pytest.mark.parametrize("order", ["in order", "right first", "row by row"])
def test_columns_come_in_reading_order_however_they_were_drawn(order):
    document, lines = new_pdf(), textwrap.wrap(PROSE, 40)
    document.add_page()
    half = len(lines) // 2
    cells = [(n >= half, n - half * (n >= half), line) for n, line in enumerate(lines)]
    keys = {
        "in order": None,
        "right first": lambda cell: (-cell[0], cell[1]),
        "row by row": lambda cell: cell[1],
    }
    for column, row, line in sorted(cells, key=keys[order]):
        draw(document, [line], left=72 + 250 * column, top=100 + 14 * row)
    assert " ".join(read_pdf(document).text.split()) == PROSE


def test_a_rotated_page_reads_the_same():
    document = pypdfium2.PdfDocument(pdf(PROSE))
    document[0].set_rotation(90)
    assert read_pdf(saved(document)).text == f"{PROSE}\n"


def test_tightly_set_words_get_their_spaces():
    document, left, sentence = new_pdf(), 72, "The harbour wall was mended after the long winter storms."
    document.add_page()
    for each in sentence.split():
        document.text(left, 100, each)
        left += document.get_string_width(each) + 1.3
    assert read_pdf(document).text == f"{sentence}\n"


def test_table_rows_stand_alone():
    document = new_pdf()
    document.add_page()
    for row, cells in enumerate([("Region", "Staff"), ("North", "412")]):
        for column, cell in enumerate(cells):
            draw(document, [cell], left=72 + 150 * column, top=100 + 14 * row)
    assert read_pdf(document).text == "| Region | Staff |\n| North | 412 |\n"


def test_a_hyphen_stays_only_where_it_belongs():
    joiner = Joiner(["a long-term plan", "the re\ufffe", "port"])
    pairs = [
        ("the re\ufffe", "port"),
        ("a long\ufffe", "term"),
        ("non-", "EU"),
        ("in 2018–", "19"),
        ("收入", "增长"),
    ]
    joined = ["".join(joiner.join(line, following)) + following for line, following in pairs]
    assert joined == ["the report", "a long-term", "non-EU", "in 2018–19", "收入增长"]


def test_only_a_user_password_keeps_us_out():
    def locked(**passwords):
        document = new_pdf()
        document.set_encryption("owner", **passwords)
        document.add_page()
        draw(document, ["Sales fell."])
        return document

    assert read_pdf(locked()).text == "Sales fell.\n"
    with pytest.raises(DocumentError, match="password"):
        read_pdf(locked(user_password="user"))


def test_a_scan_is_recognized_even_sideways_and_marked():
    document = pypdfium2.PdfDocument(
        scanned(pdf("Sales fell in the north.", "Costs rose by 412 dollars."), [0])
    )
    document[1].set_rotation(90)
    found = read_pdf(saved(document))
    assert found.page_at(found.text.index("Costs rose by 412 dollars.")) == 2
    assert found.warnings == ("read by OCR, so check names and figures against the original: page 2",)


def test_without_ocr_scanned_pages_are_named_and_blank_ones_are_not(monkeypatch):
    monkeypatch.setattr("summarizer.readers.pdf.can_recognize", lambda: False)
    original = pdf("One.", "Two.", "Three.", "")
    (warning,) = read_pdf(scanned(original, [0, 3])).warnings
    assert "text layer: pages 2-3;" in warning
    with pytest.raises(DocumentError, match=r"scan.*pip install '\.\[ocr\]'"):
        read_pdf(scanned(original))
