"""One module a command, each with a `main` that takes the parsed arguments and returns the exit code."""

import sys
from argparse import Namespace

from jobs.config import Config, load_config
from jobs.inputs.files import check_apart
from jobs.settings import Job
from summarizer.errors import UsageError
from summarizer.readers import MAX_FILE_BYTES


def config_from(arguments: Namespace) -> Config:
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    flags = {name: value for name, value in given.items() if name in Job.model_fields}
    if given.get("paths"):
        flags["inputs"] = given["paths"] + flags.get("inputs", [])
    return load_config(flags, arguments.config)


def open_inputs(job: Job) -> bytes:
    """Checks the inputs, and returns standard input if it is one of them."""
    if not job.inputs or not all(job.inputs):
        raise UsageError("there is no input; name a file or a folder, or set `inputs` in config.yaml")
    check_apart(job.inputs, job.out)
    return sys.stdin.buffer.read(MAX_FILE_BYTES + 1) if "-" in job.inputs else b""
