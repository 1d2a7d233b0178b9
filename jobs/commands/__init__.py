"""One module a command, each with a `main` that takes the parsed arguments and returns the exit code."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from jobs.config import Config, load_config
from jobs.object_stores import is_url, open_store
from jobs.settings import Job
from summarizer.errors import UsageError
from summarizer.readers import MAX_FILE_BYTES


def config_from(arguments: Namespace) -> Config:
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    flags = {name: value for name, value in given.items() if name in Job.model_fields}
    if given.get("paths"):
        flags["inputs"] = given["paths"] + flags.get("inputs", [])
    config = load_config(flags, arguments.config)
    # The S3 client looks only at the real environment.
    os.environ.update({name: value for name, value in config.variables.items() if name.startswith("AWS_")})
    return config


def open_inputs(job: Job) -> bytes:
    """Checks the inputs, and returns standard input if it is one of them."""
    if not job.inputs or not all(job.inputs):
        raise UsageError("there is no input; name a file or a folder, or set `inputs` in config.yaml")
    for location in job.inputs:
        if location != "-" and f"{_resolved(location)}/".startswith(f"{_resolved(job.out)}/"):
            raise UsageError(f"the input {location} lies in the output folder {job.out}; choose another out")
    return sys.stdin.buffer.read(MAX_FILE_BYTES + 1) if "-" in job.inputs else b""


def _resolved(location: str) -> str:
    if not is_url(location):
        return Path(location).resolve().as_posix()
    open_store(location)  # A missing package shows now.
    return location.rstrip("/")
