import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import expect, sync_playwright

from tests.conftest import SMALL_WINDOW, Ran, needs, start, write
from tests.files import pdf
from tests.scripted import faithful, report

MARKUP = (
    "FACT <img src=x onerror=alert(1)> </script><!-- ![a](//example.com/a) [b](javascript:c) "
    "https://example.com www.example.com a@example.com \x1b[31mred\x1b]0;title"
)


@pytest.fixture
def browser():
    path = needs(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture
def visit(browser):
    """Opens a page. Afterwards, no page may have raised an error or asked for anything but a page."""
    context, trouble = browser.new_context(permissions=["clipboard-read", "clipboard-write"]), []
    context.on("weberror", lambda error: trouble.append(error.error))
    context.on("console", lambda message: trouble.append(message.text))
    context.on("request", lambda request: request.resource_type == "document" or trouble.append(request.url))

    def open_page(path, fragment="", width=1200):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 700})
        page.goto(Path(path).absolute().as_uri() + fragment)
        return page

    yield open_page
    context.close()
    assert not trouble


@pytest.fixture
def summarize_to_disk():
    """In a process of its own, as the browser's driver holds this one's event loop."""

    def run(*words):
        with start("run", "--json", *words) as process:
            return Ran(0, *process.communicate())

    return run


@pytest.mark.parametrize(("width", "paragraph_break"), [(1200, "\n\n"), (380, "\n\n"), (1200, " ")])
def test_a_click_highlights_exactly_the_quote_in_view(
    server, summarize_to_disk, visit, width, paragraph_break
):
    facts = [f"🦜𠮷 \x00 came first. FACT: 📈 site {700 + n} <b>flooded</b> & closed." for n in range(4)]
    write("a.txt", report(30_000, facts=facts).replace("\n\n", paragraph_break))
    result = summarize_to_disk("a.txt", *server.flags, *SMALL_WINDOW, "--words", 60).result("a.txt")
    page = visit("summaries/a.txt.html", width=width)
    for number, sentence in reversed(list(enumerate(result["sentences"], 1))):
        page.click(f"#s{number} .sentence")
        assert page.locator("mark").all_text_contents() == [source["quote"] for source in sentence["sources"]]
        expect(page.locator("mark")).to_be_in_viewport(ratio=0.9)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    for depth in range(result["nodes"][-1]["level"]):
        page.locator("#s1 summary").nth(depth).click()
    expect(page.locator("#s1").get_by_text("Chunk").first).to_be_visible()


def test_links_keys_citations_and_print(summarize_to_disk, visit):
    write("a b.pdf", pdf("Sales fell sharply in the north.", "Costs rose slowly in the south."))
    summarize_to_disk("a b.pdf")
    page = visit("summaries/a b.pdf.html", "#s1")
    page.keyboard.press("ArrowDown")
    assert page.url.endswith("#s2")
    expect(page.locator("mark")).to_have_text("Costs rose slowly in the south.")
    expect(page.locator("#s2 .original")).to_have_attribute(
        "href", Path("a b.pdf").absolute().as_uri() + "#page=2"
    )
    page.click("#s2 .copy")
    assert (
        page.evaluate("navigator.clipboard.readText()") == "Costs rose slowly in the south. (a b.pdf, page 2)"
    )
    page.emulate_media(media="print")
    expect(page.locator("#s1 .place")).to_be_visible()


def test_the_index_lists_failures_first_searches_and_leads_through_the_digest_to_a_passage(
    summarize_to_disk, visit
):
    write("in/a #1.txt", "Sales fell sharply in the north.")
    write("in/z.pdf", b"%PDF-1.7")
    summarize_to_disk("in", "--digest", "all")
    page = visit("summaries/index.html")
    assert page.locator("#rows td:first-child").all_text_contents() == ["failed", "done"]
    page.fill("#search", "NORTH sales")
    page.click("#rows a")
    expect(page).to_have_title("a #1.txt")
    page.go_back()
    page.click("text=Latest digest")
    page.click("figcaption a")
    expect(page.locator("mark")).to_have_text("Sales fell sharply in the north.")
    write("in/a #1.txt", "Quite another text stands here now.")
    summarize_to_disk("in")
    page.reload()
    expect(page.locator("#changed")).to_be_visible()
    expect(page.locator("mark")).to_have_count(0)


def test_markup_stays_text_in_pages(server, summarize_to_disk, visit):
    write("in/<img src=x>.txt", f"# {MARKUP}\n\n{report(300)}{MARKUP}.")
    write("in/<img src=y>.pdf", b"%PDF-1.7")
    summarize_to_disk("in", *server.flags, *SMALL_WINDOW, "--digest", "all")
    pages = list(Path("summaries").rglob("*.html"))
    assert len(pages) == 3
    for path in pages:
        page = visit(path)
        assert "<img src=x onerror" in page.inner_text("body")
        assert page.locator("img, a[href*='example.com'], a[href^='javascript']").count() == 0


def test_markup_stays_text_in_markdown_and_the_terminal_and_flags_show(server):
    name = write("\x1b[2J![x](y).txt", f"# {MARKUP}\n\n{report(300)}{MARKUP}.")
    server.script = lambda call: f"Yachts sank near Monaco. {faithful(call)}"
    with start("run", name, *server.flags, *SMALL_WINDOW) as process:
        printed = "".join(process.communicate())
    (result,) = Path("summaries").glob("*.json")
    with start("trace", result) as process:
        printed += "".join(process.communicate())
    assert "\x1b" not in printed
    assert printed.count("weak support") == 2
    rendered = MarkdownIt("gfm-like").render(result.with_suffix(".md").read_text(encoding="utf-8"))
    assert "&lt;img src=x" in rendered
    assert "weak support" in rendered
    assert not any(tag in rendered for tag in ("<img", "<a ", "</script", "<!--", "\x1b"))
