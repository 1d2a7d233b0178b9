import hashlib
import logging
import os
import sys
from argparse import Namespace
from pathlib import PurePath

from jobs import work
from jobs.commands import config_from
from jobs.exits import Exit
from jobs.ids import safe_name
from jobs.output import open_output
from jobs.reading import read_all
from summarizer.errors import RunStopped
from summarizer.evidence.claims import check_summary
from summarizer.readers import read, read_bytes
from summarizer.render.terminal import trace_text
from summarizer.result import DocumentInfo

log = logging.getLogger("summarizer")


def main(arguments: Namespace) -> int:
    job = config_from(arguments).job
    summary = (
        read_bytes(sys.stdin.buffer.read(), "stdin") if arguments.summary == "-" else read(arguments.summary)
    )
    # The texts that a run saved are fair sources here; only earlier checks are not.
    named, failures = read_all(job.model_copy(update={"out": os.path.join(job.out, "checks")}))
    if not named:
        raise RunStopped("no source could be read")
    documents = [document for _, document in named]
    infos = [
        DocumentInfo(
            id=name, source=document.source, sha256=document.sha256, text_file=f"source-{number}.txt"
        )
        for number, (name, document) in enumerate(named, 1)
    ]
    result = check_summary(summary, documents, infos)
    result.warnings += (f"left out: {failure}" for failure in failures)
    name = PurePath(summary.source).name
    which = hashlib.sha256(repr([summary.sha256, *(info.sha256 for info in infos)]).encode()).hexdigest()[:8]
    folder, output = f"checks/{safe_name(name)}-{which}", open_output(job, writer=f"check-{os.getpid()}")
    for info, document in zip(infos, documents, strict=True):
        output.write(f"{folder}/{info.text_file}", [document.text.encode()])
    for extension, content in work.render(result, f"Check of {name}", documents).items():
        output.write(f"{folder}/check{extension}", [content])
    if arguments.json:
        print(result.model_dump_json())
    else:
        numbers = range(1, len(result.sentences) + 1)
        print(
            "\n".join(trace_text(result, numbers, [each.text for each in documents], result.warnings)), end=""
        )
    flagged = sum(bool(sentence.flags) for sentence in result.sentences)
    log.info(
        "%d of %d sentences flagged; see %s",
        flagged,
        len(result.sentences),
        output.locate(f"{folder}/check.html"),
    )
    return Exit.SOME_FAILED if failures else Exit.DONE
