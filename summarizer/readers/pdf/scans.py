"""Pages without a usable text layer: telling them from blank ones, and recognizing them with the `ocr` extra."""

import re
from functools import cache
from typing import Any

import pypdfium2.raw as pdfium

from summarizer.readers.pdf.lines import Line

# A scan may carry a stamp or a page number as real text.
_STAMP_CHARACTERS = 100
_UNMAPPED = re.compile("[\x01-\x08\x0e-\x1f\ue000-\uf8ff\ufffd\ufffe]")
_LEAST_CONFIDENCE = 0.6

# Its corners, its text, and how sure the model is of that.
_Box = tuple[Any, str, float]


def needs_recognition(page: Any, text: str) -> bool:
    if len(text) > 20 and len(_UNMAPPED.findall(text[:1000])) > 0.3 * len(text[:1000]):
        return True  # Its font names no characters.
    if len(text.strip()) > _STAMP_CHARACTERS:
        return False
    pictured, shapes = 0.0, 0
    for item in page.get_objects():
        shapes += item.type == pdfium.FPDF_PAGEOBJ_PATH
        if item.type == pdfium.FPDF_PAGEOBJ_IMAGE:
            while item.container:  # Only the outermost form's bounds are in the page's units.
                item = item.container
            left, bottom, right, top = item.get_bounds()
            pictured += (right - left) * (top - bottom) / (page.get_width() * page.get_height())
    # Text turned into outlines is many small shapes.
    return pictured > 0.6 if text.strip() else pictured > 0.05 or shapes > 50


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # Its models come in its wheel. The classifier flips sound lines, so whole pages are turned instead.
    return RapidOCR(params={"Global.log_level": "critical", "Global.use_cls": False, "Global.text_score": 0})


def recognize(page: Any, number: int) -> tuple[list[Line], int]:
    """The page's lines, and how many more were too unclear to keep."""
    best: list[_Box] = []
    for rotation in (0, 90, 180, 270):
        # The detector can overlook a lone line on a large picture.
        boxes = _boxes(page, rotation, 2000) or _boxes(page, rotation, 1300)
        best = max(best, boxes, key=_upright_text)
        if _upright_text(boxes) >= 0.7 * sum(max(3, len(text)) for _, text, _ in boxes):
            break
    clear = [(box, text.strip()) for box, text, score in best if score >= _LEAST_CONFIDENCE and text.strip()]
    heights = sorted(float(box[3][1] - box[0][1]) for box, _ in clear)
    lines: list[Line] = []
    for box, text in clear:
        # A box's height varies with its letters, so only a clear difference counts as another size.
        height, usual = float(box[3][1] - box[0][1]), max(1.0, heights[len(heights) // 2])
        size = 10 * (height / usual if height > 1.5 * usual else 1)
        left, right, y = (
            10 / (0.8 * usual) * float(each) for each in (box[0][0], box[1][0], -box[:, 1].mean())
        )
        _add(lines, Line(text, number, left, right, y, size))
    return lines, len(best) - len(clear)


def _boxes(page: Any, rotation: int, long_side_pixels: int) -> list[_Box]:
    found = _engine()(
        page.render(scale=long_side_pixels / max(page.get_size()), rotation=rotation).to_numpy()
    )
    return (
        list(zip(found.boxes, found.txts, found.scores, strict=True)) if getattr(found, "txts", None) else []
    )


def _upright_text(boxes: list[_Box]) -> int:
    return sum(
        len(text)
        for box, text, score in boxes
        if score > 0.9 and box[1][0] - box[0][0] > box[3][1] - box[0][1]
    )


def _add(lines: list[Line], line: Line) -> None:
    """Boxes on one level become the cells of one line, as they would be in a text layer."""
    last = lines[-1] if lines else None
    if last and abs(last.y - line.y) < 0.5 * line.size:
        cells = tuple(sorted((*(last.cells or (last,)), line), key=lambda cell: cell.left))
        text = " ".join(cell.text for cell in cells)
        lines[-1] = Line(text, line.page, cells[0].left, cells[-1].right, last.y, last.size, cells=cells)
    else:
        lines.append(line)
