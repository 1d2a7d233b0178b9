"""Web pages and filings: everything a reader would see, less what is plainly a menu or a banner.

Article extractors keep only what looks like the article, which loses much of a long filing. This works the
other way round, and needs a reason to leave anything out.
"""

import re
from collections.abc import Iterator

from lxml import etree, html
from lxml.html import HtmlElement as Element

from summarizer.document import Document
from summarizer.errors import DocumentError
from summarizer.readers.builder import Builder
from summarizer.readers.text import decode

_UNSEEN = set("title script style template noscript svg iframe select button rt ix:header".split())
_BODY_START = re.compile(r"<body[\s>]", re.IGNORECASE)
_BODY_END = re.compile(r"</(?:html|body)\s*>", re.IGNORECASE)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_CHROME_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "alertdialog", "menu", "menubar"}
_CHROME_TAGS = {"div", "aside", "ul", "a", "form", "header", "footer"}
_CHROME_NAMES = re.compile(
    r"(?<![a-z])(?:cookies?|consent|gdpr|nav|navbar|navigation|menu|breadcrumbs?|sidebar|sharing|social|newsletter"
    r"|advert|ads|popup|skip|site-?header|site-?footer|related-(?:posts|articles))(?![a-z])"
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = set(_HEADINGS) | set(
    """address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure
    footer form header hr li main nav ol p pre section summary table td th tr ul""".split()
)


def read(data: bytes, name: str) -> Document:
    builder = Builder()
    markup = decode(data)
    if _BODY_START.search(markup) and not _BODY_END.search(markup):
        builder.warnings.append("the page has no closing tag, so it may be cut short")
    add_html(builder, markup)
    return builder.document()


def add_html(builder: Builder, markup: str) -> None:
    # Filings go on after </html>, where the parser would stop.
    markup = _BODY_END.sub("", markup)
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(markup.encode(errors="replace"), parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise DocumentError("its elements are nested over 2,048 deep; save it again from a browser")
    if root is None:
        return
    for element in [each for each in root.iterdescendants() if _is_unseen(each)]:
        element.drop_tree()
    for element in list(_chrome(root)):
        element.drop_tree()
    _add_blocks(builder, root)


def _is_unseen(element: Element) -> bool:
    is_hidden = element.get("hidden") not in (None, "until-found") or _HIDING_STYLE.search(
        element.get("style", "")
    )
    if not is_hidden:
        return element.tag in _UNSEEN
    # A folded section of a report is hidden too, and so is a whole page until its script has run.
    is_content = (
        sum(len(each.text_content()) for each in element.iter("p")) > 500 or element.find(".//h1") is not None
    )
    return element.tag != "body" and not is_content


def _chrome(root: Element) -> Iterator[Element]:
    sizes = _sizes(root)
    waiting = [(child, False) for child in root]
    while waiting:
        element, in_content = waiting.pop()
        text, linked = sizes[element]
        in_content = in_content or element.tag in ("main", "article") or element.get("role") == "main"
        is_declared = element.tag == "nav" or element.get("role") in _CHROME_ROLES
        is_links = element.tag in ("ul", "ol", "div", "aside") and linked > 0.8 * text and len(element) > 2
        names = f"{element.get('class', '')} {element.get('id', '')}".lower()
        is_named = element.tag in _CHROME_TAGS and _CHROME_NAMES.search(names)
        is_frame = element.tag in ("header", "footer") and element.getparent().tag != "section"
        # A name such as "has-sidebar" may sit on the very wrapper of the content.
        is_small = text - linked < 1500 and element.find(".//h1") is None and text - linked < sizes[root][0]
        is_suspect = (
            (is_named or is_frame) and is_small and (not in_content or linked > text / 2 or "cookie" in names)
        )
        if (is_declared and text < sizes[root][0]) or (is_links and not in_content) or is_suspect:
            yield element
        else:
            waiting += ((child, in_content) for child in element)


def _sizes(root: Element) -> dict[Element, tuple[int, int]]:
    """For each element, its characters of text and how many of them link to other pages."""
    sizes: dict[Element, tuple[int, int]] = {}
    for element in reversed(list(root.iter())):
        text = len((element.text or "").strip()) + sum(
            sizes[c][0] + len((c.tail or "").strip()) for c in element
        )
        is_link = element.tag == "a" and not re.match(r"#.", element.get("href", "#here"))
        sizes[element] = text, text if is_link else sum(sizes[child][1] for child in element)
    return sizes


def _add_blocks(builder: Builder, root: Element) -> None:
    pieces: list[str] = []

    def end_block() -> None:
        for paragraph in re.split(r"\0\s*\0", "".join(pieces)):  # Two <br> in a row.
            builder.paragraph(paragraph.replace("\0", " "))
        pieces.clear()

    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if element.tag in _BLOCKS:
            end_block()
        if event == "end":
            pieces.append(element.tail or "")
        elif element.tag in _HEADINGS and len(title := _flat(element)) < 300:
            builder.heading(title, _HEADINGS[element.tag])
            walk.skip_subtree()
        elif element.tag == "pre":
            builder.preformatted(element.text_content())
            walk.skip_subtree()
        elif element.tag == "tr" and (cells := _cells(element)):
            builder.row(cells, element.getparent())
            walk.skip_subtree()
        else:
            pieces.append(_opening(element))
    end_block()


def _opening(element: Element) -> str:
    if element.tag == "br":
        return "\0"
    # Without the mark, 10<sup>6</sup> would read as 106.
    is_raised_number = element.tag == "sup" and re.match(r"[-−]?\d", element.text_content())
    return ("^" if is_raised_number else "") + (element.text or "")


def _cells(row: Element) -> list[str]:
    """Nothing where the table only lays out a page."""
    if next(row.iterdescendants("table", *_HEADINGS), None) is not None:
        return []
    cells = [_flat(cell) for cell in row]
    filled = [cell for cell in cells if cell.strip()]
    return cells if len(filled) > 1 and max(map(len, filled)) < 600 else []


def _flat(root: Element) -> str:
    pieces = []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        text = _opening(element) if event == "start" else "" if element is root else element.tail or ""
        pieces.append(" " * (element.tag in _BLOCKS) + text.replace("\0", " "))
    return "".join(pieces)
