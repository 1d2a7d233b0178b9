import hashlib
import logging
from argparse import Namespace
from pathlib import Path

from pydantic import ValidationError

from jobs.exits import Exit
from summarizer.errors import UsageError
from summarizer.render.terminal import trace_text
from summarizer.result import Result

log = logging.getLogger("summarizer")


def main(arguments: Namespace) -> int:
    path = Path(arguments.result)
    try:
        result = Result.model_validate_json(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}; give a .json file from the output folder") from None
    except ValidationError:
        raise UsageError(f"{path} is not a result; give a .json file from the output folder") from None
    count = len(result.sentences)
    if arguments.number is not None and not 1 <= arguments.number <= count:
        raise UsageError(f"there is no sentence {arguments.number}; this summary has 1 to {count}")
    numbers = [arguments.number] if arguments.number else range(1, count + 1)
    cited = {source.document for number in numbers for source in result.sentences[number - 1].sources}
    texts = [
        _text(result, number, path.parent) if number in cited else None
        for number in range(len(result.documents))
    ]
    notes = [*result.warnings, *filter(None, (_change_in(result, number) for number in sorted(cited)))]
    print("\n".join(trace_text(result, numbers, texts, notes)), end="")
    return Exit.DONE


def _text(result: Result, number: int, folder: Path) -> str | None:
    """The saved text, if it is still the one that the offsets refer to."""
    path = folder / (result.documents[number].text_file or "")
    try:
        text = path.read_bytes().decode()
    except (OSError, UnicodeError):
        text = ""
    sources = [source for sentence in result.sentences for source in sentence.sources]
    if all(text[each.start : each.end] == each.quote for each in sources if each.document == number):
        return text
    log.warning("%s is missing or was edited, so passages are shown without their context", path)
    return None


def _change_in(result: Result, number: int) -> str | None:
    info = result.documents[number]
    original = Path(info.source)
    if not original.is_file() or original.suffix == ".gz":
        is_plain_path = original.is_absolute() and not {"!", "#"} & set(info.source) and not original.exists()
        return f"{original} is no longer there" if is_plain_path else None
    with original.open("rb") as file:
        is_same = hashlib.file_digest(file, "sha256").hexdigest() == info.sha256
    return None if is_same else f"{original} has changed since; the passages are from the earlier version"
