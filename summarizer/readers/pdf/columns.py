"""Reading order. Nearly every PDF draws its columns in order; this mends those that don't."""

from bisect import bisect_right
from collections import Counter
from itertools import groupby, pairwise

from summarizer.readers.pdf.lines import Line

_LEAST_LINES = 3
_LEAST_WIDTH_EMS = 8


def in_reading_order(lines: list[Line]) -> list[Line]:
    pieces = [piece for line in lines for piece in (line.cells if _is_prose_row(line) else (line,))]
    prose = [piece for piece in pieces if _is_prose(piece)]
    edges = _column_edges(prose)
    if len(edges) < 2:
        return lines

    def column(line: Line) -> int:
        return max(0, bisect_right(edges, line.left + line.size) - 1)

    def spans_columns(line: Line) -> bool:
        return bisect_right(edges, line.right - line.size) - 1 > column(line)

    narrow = [line for line in prose if not spans_columns(line)]
    columns = [column(line) for line in narrow]
    steps_back = sum(b < a for a, b in pairwise(columns))
    is_row_by_row = steps_back >= max(2, 0.3 * len(columns) / len(edges))
    is_backward = steps_back == len(edges) - 1 and columns[0] > columns[-1] and narrow[-1].y < narrow[0].y
    # A table's cells start afresh, while the lines of a column run on.
    runs_on = sum(line.text[0].islower() or line.text[0] >= "\u2e80" for line in narrow) > 0.25 * len(narrow)
    if not (runs_on and (is_row_by_row or (is_backward and narrow[0].text[0] < "\u0590"))):
        return lines
    # Now that the columns are known, short lines that share a baseline are parted too.
    pieces = [cell for line in pieces for cell in (line.cells if _on_edges(line, edges) else (line,))]
    bands = groupby(sorted(pieces, key=lambda line: -line.y), spans_columns)
    return [line for spans, band in bands for line in (band if spans else sorted(band, key=column))]


def _is_prose(line: Line) -> bool:
    return not line.cells and line.right - line.left > _LEAST_WIDTH_EMS * line.size


def _is_prose_row(line: Line) -> bool:
    return bool(line.cells) and all(map(_is_prose, line.cells))


def _on_edges(line: Line, edges: list[int]) -> bool:
    return bool(line.cells) and all(
        any(abs(c.left - edge) < 3 * c.size for edge in edges) for c in line.cells
    )


def _column_edges(prose: list[Line]) -> list[int]:
    edges: list[int] = []
    for left, count in sorted(Counter(round(line.left) for line in prose).items()):
        if count >= _LEAST_LINES and (not edges or left - edges[-1] > _LEAST_WIDTH_EMS * prose[0].size):
            edges.append(left)
    return edges
