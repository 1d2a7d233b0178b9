"""The summary with numbered sources and their quotes."""

import re

from summarizer.render.phrases import caution, number_sources, place, printable
from summarizer.result import Result
from summarizer.words import one_line

# Viewers turn a bare address into a link, and only a code span stops them all.
_ADDRESS_OR_MARKUP = re.compile(
    r"(?P<address>(?:(?:\b[a-zA-Z]{2,10}:)?//\w|\bwww\."
    r"|(?<![\w.+-])[\w.+-]{1,64}(?:@\w|\.(?:com|org|net|gov|edu|io)\b))[^\s`]*)"
    r"|[\\`*\[\]<>|~]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)|^[#+=-]|(?:(?<=^\d)|(?<=^\d\d))[.)](?= )"
)


def escape(text: str) -> str:
    return _ADDRESS_OR_MARKUP.sub(
        lambda match: f"`{match[0]}`" if match["address"] else f"\\{match[0]}", printable(one_line(text))
    )


def to_markdown(result: Result, title: str) -> str:
    cited, sources = number_sources(result)
    blocks = [f"# {escape(title)}", *(f"> **Warning:** {escape(warning)}" for warning in result.warnings)]
    for sentence, numbers in zip(result.sentences, cited, strict=True):
        labels = f" [{', '.join(map(str, numbers))}]" if numbers else ""
        blocks.append(
            escape(sentence.text) + labels + (f" **⚠ {caution(sentence)}**" if sentence.flags else "")
        )
    if sources:
        blocks.append("## Sources")
    for number, source in enumerate(sources, 1):
        indent = " " * len(f"{number}. ")
        blocks.append(f"{number}. {escape(place(source, result))}\n{indent}> {escape(source.quote)}")
    return "\n\n".join(blocks) + "\n"
