"""The wording that every kind of output shares."""

import re

from summarizer.result import Flag, Result, Sentence, Source

FLAG_PHRASES: dict[Flag, str] = {
    "weak_support": "weak support in the source",
    "number_not_in_source": "a number is not in the source",
    "negation_differs": "negation differs from the source",
}
# Escape codes, and the controls that reorder text.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def caution(sentence: Sentence) -> str:
    return "; ".join(FLAG_PHRASES[flag] for flag in sentence.flags)


def place(source: Source, result: Result) -> str:
    """Where a passage is, as one would cite it. The document is named where there are several."""
    document = result.documents[source.document].id if len(result.documents) > 1 else None
    position = f"page {source.page}" if source.page else f"line {source.line}"
    return ", ".join(filter(None, [document, position, source.section and f"“{source.section}”"]))


def citation(source: Source, result: Result) -> str:
    """The same, always with the document's name."""
    return (
        place(source, result)
        if result.documents[1:]
        else f"{result.documents[0].id}, {place(source, result)}"
    )


def number_sources(result: Result) -> tuple[list[list[int]], list[Source]]:
    """Each sentence's source numbers, from 1, and the sources in that order, each once."""
    numbers: dict[tuple[int, int, int], tuple[int, Source]] = {}
    cited = [
        [numbers.setdefault((s.document, s.start, s.end), (len(numbers) + 1, s))[0] for s in sentence.sources]
        for sentence in result.sentences
    ]
    return cited, [source for _, source in numbers.values()]


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def dollars(amount: float | None) -> str:
    return (
        "unknown" if amount is None else f"${amount:,.2f}" if amount >= 1 or not amount else f"${amount:.4f}"
    )
