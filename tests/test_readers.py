from pathlib import Path

import pytest

from jobs.store import Store
from summarizer import find_sources, read
from summarizer.errors import DocumentError, NotADocument
from tests.conftest import write
from tests.files import MAKERS, mail, pdf, slides, unzipped, word, zipped

TEXT = "The pumps failed twice in March."
FRENCH = "Le café a fermé après douze années — « une décision difficile », déclare l’ancien gérant.\n"


@pytest.mark.parametrize("extension", MAKERS)
def test_each_format_is_read_and_refused_when_cut_or_empty(extension):
    data = MAKERS[extension](TEXT)
    assert read(write(f"a.{extension.upper()}", data)).text.count(TEXT) == 1
    with pytest.raises(DocumentError, match=rf"cut\.{extension}: .*cut short"):
        read(write(f"cut.{extension}", data[: len(data) * 4 // 5]))
    with pytest.raises(NotADocument, match="empty"):
        read(write(f"empty.{extension}", b""))
    with pytest.raises(DocumentError, match=rf"other\.{extension}: it "):
        read(write(f"other.{extension}", "Just some text."))


@pytest.mark.parametrize("data", [pdf(TEXT), word(TEXT), f"<html><p>{TEXT}</p></html>"])
def test_content_counts_for_more_than_the_name(data):
    assert read(write("a.doc", data)).text.startswith((TEXT, "Findings"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_as_people_save_it(encoding, line_end):
    assert read(write("a.txt", (FRENCH * 3).replace("\n", line_end).encode(encoding))).text == FRENCH * 3


def test_a_short_odd_file_loses_no_byte():
    assert read(write("a.txt", b"caf\xe9 \x97 open")).text == "café — open"


def test_markdown_headings_are_sections_except_in_code():
    document = read(
        write("a.md", "Title\n=====\n\nOne.\n\n##\xa0Part ##\n\n```\n# comment\n```\n\nTwo.\n\n---\nThree.")
    )
    assert [(heading.level, heading.title) for heading in document.headings] == [(1, "Title"), (2, "Part")]


def test_a_word_table_stands_between_its_paragraphs_and_can_be_cited():
    document = read(write("a.docx", word("Before.", "After.")))
    assert document.text == "Findings\n\nBefore.\n\n| North | 412 |\n\nAfter.\n"
    (source,) = find_sources(["North had 412."], document)[0].sources
    assert (source.quote, source.section, source.page) == ("| North | 412 |", "Findings", None)


def test_tracked_changes_and_content_controls():
    parts = unzipped(word("MARK"))
    runs = (
        '<w:del w:id="1"><w:r><w:delText>Deleted.</w:delText></w:r></w:del><w:ins w:id="2"><w:r><w:t>Inserted.</w:t>'
        "</w:r></w:ins><w:sdt><w:sdtContent><w:r><w:t>Controlled.</w:t></w:r></w:sdtContent></w:sdt>"
    )
    parts["word/document.xml"] = parts["word/document.xml"].replace(
        b"<w:r><w:t>MARK</w:t></w:r>", runs.encode()
    )
    assert "\nInserted.Controlled.\n" in read(write("a.docx", zipped(parts))).text


def test_slides_are_pages_with_their_notes():
    document = read(write("a.pptx", slides("One.", "Two.")))
    pages = [
        document.page_at(document.text.index(each))
        for each in ("Say point 1", "Slide 2", "Two.", "Say point 2")
    ]
    assert pages == [1, 2, 2, 2]


@pytest.mark.parametrize(
    ("damage", "cause"), [(b"<p:sld", "slide2.xml is damaged"), (None, "slide2.xml is missing")]
)
def test_a_damaged_slide_is_not_passed_over(damage, cause):
    parts = unzipped(slides("One.", "Two.")) | {"ppt/slides/slide2.xml": damage}
    with pytest.raises(DocumentError, match=cause):
        read(write("a.pptx", zipped({name: content for name, content in parts.items() if content})))


def test_limits(monkeypatch):
    parts = unzipped(word(TEXT))
    nested = parts["word/document.xml"].replace(
        b"<w:body>", b"<w:body>" + b"<w:sdt>" * 999 + b"</w:sdt>" * 999
    )
    for name, data, cause in [
        ("deep.docx", zipped(parts | {"word/document.xml": nested}), "nesting"),
        ("bomb.docx", zipped(parts | {"word/document.xml": b" " * (129 << 20)}), "unpacks to over"),
        ("deep.html", "<div>" * 5000 + TEXT, "nested"),
    ]:
        with pytest.raises(DocumentError, match=cause):
            read(write(name, data))
    monkeypatch.setattr("summarizer.readers.pdf.MAX_PAGES", 1)
    with pytest.raises(DocumentError, match="limit of 1 pages"):
        read(write("long.pdf", pdf("One.", "Two.")))


def test_mail_holds_its_attachments_and_names_those_that_it_cannot_read():
    document = read(write("a.eml", mail("Grüße.", pdf=pdf(TEXT), bin=bytes(range(256)))))
    assert "Grüße." in document.text
    assert document.section_at(document.text.index(TEXT)) == "Attachment: file.pdf"
    assert [warning[:32] for warning in document.warnings] == ["attachment file.bin was not read"]


def test_html_loses_its_menus_and_nothing_else(server):
    server.pages["/linked"] = lambda: server.calls.append("fetched")
    page = f"""<title>Tab</title><link rel=stylesheet href="{server.url.removesuffix("/v1")}/linked">
    <nav><a href="/">Home</a></nav><div class="cookie-bar">We use cookies.</div>
    <ul><li><a href="/a">Jobs</a><li><a href="/b">Press</a><li><a href="/c">Shop</a></ul>
    <div class="has-sidebar"><h1>Re<b>port</b></h1>Loose text, 10<sup>6</sup>.<p hidden>Hidden.</p>
    <table><tr><td>North<td>412</tr><tr><td colspan=2><p>A note.</p></tr></table><script>let a</script></div>
    <footer>© Us</footer></body></html><p>After the end.</p>"""
    text = read(write("a.htm", page)).text
    assert text == "Report\n\nLoose text, 10^6.\n\n| North | 412 |\n\nA note.\n\nAfter the end.\n"
    assert not server.calls


def test_a_better_reader_reads_failed_files_again(run, monkeypatch):
    write("in/a.txt", TEXT)
    write("in/b.pdf", b"%PDF-1.7")
    run("in")
    monkeypatch.setattr("jobs.ledger.readers_version", lambda: "better")
    assert run("in").statuses == {"a.txt": "done", "b.pdf": "failed"}
    with Store(Path("summaries/.summarizer")) as store:
        assert len({row.recipe for row in store.rows()}) == 1
