"""Check the readers against a folder of documents and its expected.json.

usage: python -m benchmarks.expected_text FOLDER [--markitdown]

An entry names a `file` and may give `contains`, `omits`, `pages`, `page_of`, `running` and `refuse`.
With --markitdown, that library is scored on the same files, on all but the page numbers.
"""

import json
import re
import sys
import time
from pathlib import Path

from summarizer import Document, read


def problems(entry, reader, path):
    try:
        document = reader(path)
    except Exception as error:
        is_expected = "refuse" in entry and entry["refuse"] in repr(error).replace(path.name, "").lower()
        return [] if is_expected else [f"refused: {str(error)[:120]}"]
    text = " ".join(document.text.split())
    found = ["was read, but should be refused"] if "refuse" in entry else []
    found += [f"lacks {phrase!r}" for phrase in entry["contains"] if phrase not in text]
    found += [f"holds {phrase!r}" for phrase in entry["omits"] if phrase in text]
    found += [f"repeats {phrase!r}" for phrase in entry.get("running", []) if text.count(phrase) > 1]
    if reader is read:
        for phrase, page in entry.get("page_of", {}).items():
            matches = re.finditer(r"\s+".join(map(re.escape, phrase.split())), document.text)
            if page not in [document.page_at(match.start()) for match in matches]:
                found.append(f"{phrase!r} is not on page {page}")
        if "pages" in entry and max(page for _, page in document.page_marks) != entry["pages"]:
            found.append(f"does not end on page {entry['pages']}")
    return found


def score(name, reader, folder):
    entries = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    passed, seconds = 0, {True: 0.0, False: 0.0}
    for entry in entries:
        start = time.perf_counter()
        found = problems(entry, reader, folder / entry["file"])
        seconds[bool(entry.get("needs_ocr"))] += time.perf_counter() - start
        passed += not found
        for problem in found[:3]:
            print(f"  {name}: {entry['file']}: {problem}")
    print(
        f"{name}: {passed} of {len(entries)} pass in {seconds[False]:.1f} s, plus {seconds[True]:.1f} s for scans"
    )
    return passed == len(entries)


if __name__ == "__main__":
    all_pass = score("summarizer", read, Path(sys.argv[1]))
    if "--markitdown" in sys.argv:
        from markitdown import MarkItDown

        converter = MarkItDown()
        score("MarkItDown", lambda path: Document(converter.convert(path).markdown), Path(sys.argv[1]))
    sys.exit(not all_pass)
