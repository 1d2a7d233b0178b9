import asyncio
import json
from argparse import Namespace

from jobs.commands import config_from, open_inputs
from jobs.exits import Exit
from jobs.search import Search
from summarizer.errors import UsageError
from summarizer.render.phrases import printable
from summarizer.words import one_line


def main(arguments: Namespace) -> int:
    if not arguments.query.strip() or arguments.top < 1:
        raise UsageError("give a query, and a --top of at least 1")
    config = config_from(arguments)
    search = Search(config, arguments.size or 200)
    found = asyncio.run(search.run(arguments.query, arguments.top, open_inputs(config.job)))
    if arguments.json:
        print(json.dumps(found))
    for chunk in () if arguments.json else found:
        page = f", page {chunk['page']}" if chunk["page"] else ""
        place = f"{chunk['source']}{page}, characters {chunk['start_char']}-{chunk['end_char']}"
        print(printable(f"{chunk['score']:.2f}  {one_line(place)}\n      {one_line(chunk['text'])}\n"))
    return Exit.STOPPED if not found else Exit.SOME_FAILED if search.failures else Exit.DONE
