import json
import time
from argparse import Namespace

from jobs.commands import config_from
from jobs.exits import Exit
from jobs.output import open_output, state_folder
from jobs.replies import KEEP_UNUSED_DAYS, Replies
from jobs.store import Store, locked
from summarizer.errors import UsageError


def main(arguments: Namespace) -> int:
    job = config_from(arguments).job
    output, folder = open_output(job), state_folder(job)
    if not folder.is_dir():
        raise UsageError(f"no run has used {job.out}; check `out`")
    with locked(folder), Store(folder) as store:
        replies = Replies(store.db)
        for row in store.rows("status IN ('done', 'unchanged')"):
            if not output.exists(f"{row.id}.json"):
                replies.keep_only(row.source, set())
        removed = replies.prune(time.time())
    message = f"Stored replies removed, unused for {KEEP_UNUSED_DAYS} days: {removed:,}"
    print(json.dumps({"removed": removed}) if arguments.json else message)
    return Exit.DONE
