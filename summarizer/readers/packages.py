"""Office files that are zips of XML. The converter passes over a damaged part in silence, so we look first."""

import io
import posixpath
import re
import zipfile
from urllib.parse import unquote
from xml.parsers import expat

from lxml import etree

from summarizer.errors import DocumentError

# The converter's own limits, held here too because we unpack before it does.
_MAX_PART_BYTES = 128 * 2**20
_MAX_UNPACKED_BYTES = 512 * 2**20

_TEXT_PART = re.compile(
    r"(?:word/(?:document|footnotes|endnotes)|.*/(?:slide|notesSlide|sheet|sharedStrings))\d*\.xml"
)
_INDEX = re.compile(r"(?:ppt/_rels/presentation|xl/_rels/workbook)\.xml\.rels|.*\.opf")
_LISTED_TEXT = re.compile(r".*(?:(?:slide|sheet)\d+\.xml|\.x?html?)")

# A private-use character, then the slide's number.
SLIDE_MARK = "\U000f0000"
_MARK_SHAPE = (
    '<sp xmlns="{namespace}"><nvSpPr><cNvPr id="0" name=""/><cNvSpPr/><nvPr/></nvSpPr><spPr/><txBody>'
    '<p xmlns="http://schemas.openxmlformats.org/drawingml/2006/main"><r><t>{mark}</t></r></p></txBody></sp>'
)


def check_package(package: zipfile.ZipFile) -> None:
    parts = [info for info in package.infolist() if re.search(r"\.(?:xml|rels|opf|x?html?)$", info.filename)]
    sizes = [info.file_size for info in parts]
    if max(sizes, default=0) > _MAX_PART_BYTES or sum(sizes) > _MAX_UNPACKED_BYTES:
        raise DocumentError("it unpacks to over the limit of 128 MB a part or 512 MB in all; split it")
    names = set(package.namelist())
    if "META-INF/rights.xml" in names or "META-INF/sinf.xml" in names:
        raise DocumentError("it is protected by DRM; get a copy without it")
    for info in parts:
        name, content = info.filename, package.read(info)
        is_cut_page = name.endswith(("html", "htm")) and b"</html" not in content[-1000:].lower()
        if is_cut_page or (_TEXT_PART.fullmatch(name) and not _is_well_formed(content)):
            raise DocumentError(f"its part {name} is damaged; get or save it again")
        for listed in _listed(name, content).values() if _INDEX.fullmatch(name) else ():
            if _LISTED_TEXT.fullmatch(listed) and listed not in names:
                raise DocumentError(f"its part {listed} is missing; get or save it again")


def with_slide_marks(package: zipfile.ZipFile) -> bytes:
    """The deck with a line of text that opens each slide: the converter does not say where one ends."""
    index = "ppt/_rels/presentation.xml.rels"
    paths = _listed(index, package.read(index))
    slides = _parse(package.read("ppt/presentation.xml")).iterfind("{*}sldIdLst/{*}sldId")
    ids = (value for slide in slides for name, value in slide.attrib.items() if name.endswith("}id"))
    numbers = {paths[each]: number for number, each in enumerate(ids, 1)}
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as marked:
        for name in filter(lambda name: name.endswith((".xml", ".rels")), dict.fromkeys(package.namelist())):
            content = package.read(name)
            if name in numbers:
                slide = _parse(content)
                shape = _MARK_SHAPE.format(
                    namespace=etree.QName(slide).namespace, mark=f"{SLIDE_MARK}{numbers[name]}"
                )
                slide.find("{*}cSld/{*}spTree").insert(0, _parse(shape.encode()))
                content = etree.tostring(slide)
            marked.writestr(name, content)
    return copy.getvalue()


def _listed(index: str, content: bytes) -> dict[str, str]:
    """The parts that a list of relationships or an EPUB's manifest names, by their id."""
    folder = posixpath.dirname(index).removesuffix("/_rels")
    entries = _parse(content).iter("{*}Relationship", "{*}item")
    targets = {e.get("Id") or e.get("id"): unquote(e.get("Target") or e.get("href", "")) for e in entries}
    return {
        key: posixpath.normpath(posixpath.join(folder, path)).lstrip("/")
        for key, path in targets.items()
        if ":" not in path
    }


def _parse(content: bytes) -> etree._Element:
    return etree.fromstring(content, etree.XMLParser(resolve_entities=False, no_network=True))


def _is_well_formed(content: bytes) -> bool:
    try:
        expat.ParserCreate().Parse(content, True)
    except expat.ExpatError:
        return False
    return True
