"""Lines to paragraphs, headings and rows. A paragraph goes on across columns, pages and what lies between."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from summarizer.readers.pdf.lines import SOFT_HYPHEN, Line
from summarizer.sentences import LIST_MARKER, ends_sentence

Block = list[Line]

_CAPTION = re.compile(r"(?:Table|Figure|Fig\.|表|图|図) ?\d+[.:：]")
_BULLET = re.compile(r"[•◦▪●■□\uf0a7\uf0b7]|[-–*] |\*+[A-Z]")
_MOST_BLOCKS_BETWEEN = 80


def body_size(lines: Sequence[Line]) -> float:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[round(2 * line.size) / 2] += len(line.text)
    return max(1.0, sizes.most_common(1)[0][0])


def is_row(line: Line) -> bool:
    """A wide gap after "1." or a bullet makes no table."""
    cells = line.cells
    return len(cells) > 2 or (
        len(cells) == 2 and not re.fullmatch(r"\W|\(?\w{1,4}[.)]|[\d.]{1,6}", cells[0].text)
    )


def is_heading(block: Block, body: float) -> bool:
    first, text = block[0], block[-1].text
    stands_out = first.size > 1.09 * body or (first.size > 0.95 * body and all(line.bold for line in block))
    is_short = len(block) <= 3 and sum(len(line.text) for line in block) <= 150
    is_title = not (
        ends_sentence(text) or text.endswith((",", ";")) or first.text[0].islower() or is_row(first)
    )
    return stands_out and is_short and is_title and sum(map(str.isalpha, first.text)) > 1


def paragraphs(lines: Sequence[Line], body: float) -> Iterator[Block]:
    blocks = list(_blocks(lines))
    for index, block in enumerate(blocks):
        position = index
        while block and (found := _continuation(block, blocks, position, body)):
            block += blocks[found]
            blocks[found], position = [], found
        if block:
            yield block


def _blocks(lines: Sequence[Line]) -> Iterator[Block]:
    """Runs of lines that are set as one paragraph within one column."""
    steps = Counter(
        round((a.y - b.y) / a.size, 1) for a, b in pairwise(lines) if 0.8 < (a.y - b.y) / a.size < 3.2
    )
    # The closest spacing that is common: wider ones lie between paragraphs.
    leading = min((step for step, count in steps.items() if count >= 0.2 * steps.total()), default=1.5)
    start = 0
    for index in range(1, len(lines)):
        if not _runs_on(lines, index, leading):
            yield list(lines[start:index])
            start = index
    yield list(lines[start:])


def _runs_on(lines: Sequence[Line], index: int, leading: float) -> bool:
    above, line = lines[index - 1], lines[index]
    size = max(above.size, line.size)
    step = (above.y - line.y) / size
    is_below = above.page == line.page and above.turn == line.turn and line.left < above.right and step > 0.5
    if not is_below or step > 3.2 or (above.cells and is_row(above)) or (line.cells and is_row(line)):
        return False
    is_close, is_lower_case = step < 1.2 * leading + 0.1, line.text[0].islower()
    is_split_word = above.text[-1] == SOFT_HYPHEN and _is_alike(above, line)
    if is_split_word or (is_lower_case and is_close and not LIST_MARKER.match(line.text)):
        return True
    if _BULLET.match(line.text):
        return False
    near = [each for each in lines[max(0, index - 4) : index + 3] if abs(each.left - above.left) < 4 * size]
    slack = (max(line.right, *(each.right for each in near)) - above.right) / size
    if "\u0590" <= line.text[0] <= "\u06ff":
        slack = (above.left - line.left) / size
    next_word = 1 if line.text[0] >= "\u2e80" else len(line.text.partition(" ")[0]) / 2
    is_short = slack > next_word + 3 or above.right - above.left < 8 * size
    if (
        is_close
        and not is_short
        and not above.bold
        and not line.bold
        and min(above.size, line.size) > 0.75 * size
    ):
        is_new = line.left > above.left + 0.7 * size or LIST_MARKER.match(line.text)
        return not (is_new and (ends_sentence(above.text) or above.text[-1] in ":;："))
    if not _is_alike(above, line) or above.bold != line.bold:
        return False
    # A title's lines are short; widely spaced lines are one paragraph if the sentence plainly goes on.
    return (is_close and above.bold) or (
        not (is_short or ends_sentence(above.text)) and (is_close or not above.bold)
    )


def _is_alike(a: Line, b: Line) -> bool:
    return abs(a.size - b.size) < 0.07 * a.size


def _continuation(block: Block, blocks: list[Block], position: int, body: float) -> int | None:
    """The later block that finishes this one's last sentence, past any footnotes, tables and captions."""
    last = block[-1]
    width = max(line.right for line in block[-3:]) - min(line.left for line in block[-3:])
    is_full = last.right - last.left > max(0.75 * width, 12 * last.size)
    if ends_sentence(last.text) or last.text[-1] in ":：" or is_row(last) or is_heading(block, body):
        return None
    for index in range(position + 1, min(len(blocks), position + _MOST_BLOCKS_BETWEEN)):
        if not (later := blocks[index]):
            continue
        first = later[0]
        if first.page > last.page + 2:
            break
        is_label = (
            len(later) == 1 and first.right - first.left < 12 * first.size and not ends_sentence(first.text)
        )
        if (
            not _is_alike(last, first)
            or first.turn != last.turn
            or is_row(first)
            or _CAPTION.match(first.text)
        ):
            continue
        has_moved_on = first.page > last.page or first.y > last.y
        if LIST_MARKER.match(first.text) or _BULLET.match(first.text) or is_heading(later, body):
            break
        if first.text[0].islower() and (is_full or has_moved_on):
            return index
        if not is_label:
            is_past_heading = any(each and is_heading(each, body) for each in blocks[position + 1 : index])
            return (
                index if is_full and has_moved_on and not (is_past_heading or first.text.isupper()) else None
            )
    return None
