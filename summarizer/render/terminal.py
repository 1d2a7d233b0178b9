"""A result as plain text for a terminal or a pipe."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence

from summarizer.render.phrases import caution, place, printable
from summarizer.result import Result, Source
from summarizer.words import one_line

_CONTEXT_CHARACTERS = 120


def summary_text(result: Result) -> str:
    """Each sentence, numbered as `trace` takes it, with where it came from."""
    lines = [_wrap(warning, "⚠ ") for warning in result.warnings]
    for number, sentence in enumerate(result.sentences, 1):
        lines.append(_wrap(sentence.text, f"{number:2}. "))
        if sentence.sources:
            places = dict.fromkeys(place(source, result) for source in sentence.sources)
            lines.append(_wrap("; ".join(places), "    ↳ "))
        if sentence.flags:
            lines.append(_wrap(caution(sentence), "    ⚠ "))
    return "\n".join(lines)


def trace_text(
    result: Result, numbers: Sequence[int], texts: Sequence[str | None], notes: Sequence[str]
) -> Iterator[str]:
    """Sentences with their passages, set off by » and « in the text around them where that is at hand."""
    yield from (_wrap(note, "⚠ ") for note in notes)
    for number in numbers:
        sentence = result.sentences[number - 1]
        yield _wrap(sentence.text, f"{number:2}. ")
        yield f"    support {sentence.support:.2f}" + (f"  ⚠ {caution(sentence)}" if sentence.flags else "")
        for source in sentence.sources:
            yield _wrap(f"{place(source, result)} (characters {source.start}-{source.end})", "    ↳ ")
            yield _wrap(_in_context(source, texts[source.document]), "      ")
        yield ""


def _in_context(source: Source, text: str | None) -> str:
    if text is None:
        return f"»{source.quote}«"
    before = text[max(0, source.start - _CONTEXT_CHARACTERS) : source.start]
    after = text[source.end : source.end + _CONTEXT_CHARACTERS]
    if source.start > _CONTEXT_CHARACTERS:
        before = "…" + before.split(" ", 1)[-1]
    if source.end + _CONTEXT_CHARACTERS < len(text):
        after = after.rsplit(" ", 1)[0] + "…"
    return f"{before}»{source.quote}«{after}"


def _wrap(text: str, lead: str) -> str:
    # A pipe gets whole lines, which grep can search.
    width = min(100, shutil.get_terminal_size().columns) if sys.stdout.isatty() else sys.maxsize
    plain = printable(one_line(text))
    return textwrap.fill(plain, max(width, 20), initial_indent=lead, subsequent_indent=" " * len(lead))
