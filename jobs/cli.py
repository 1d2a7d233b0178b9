"""The command line. It imports a command only to run it, so that --help is quick."""

import argparse
import io
import os
import sqlite3
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from importlib.metadata import version
from typing import NoReturn, get_origin

from jobs.exits import Exit, exit_code, storage_failure
from summarizer.errors import SummarizerError, UsageError

_COMMANDS = {
    "run": "summarize files, folders, globs, archives and records",
    "plan": "show what run would send and cost; sends no text",
    "status": "show the running or last run",
    "trace": "show a result's sentences with their passages",
    "check": "trace a summary that was written elsewhere",
    "chunk": "cut one file and show the chunks",
    "search": "find the chunks nearest in meaning to a query",
    "schedule": "run the job on its cron schedule",
    "init": "write a commented config.yaml",
    "prune": "free stored replies that nothing has used for 30 days",
}
_SIZE = "--size", "--chunk-tokens", "--max-tokens"
_CUTTING = "strategy", "embedding_model", "semantic_percentile", "semantic_threshold"
# Every command takes every setting, but the help of these shows only those that matter to it.
_SETTINGS = {
    "status": ["out", "state"],
    "prune": ["out", "state"],
    "check": ["out", "include", "exclude", "text_field", "id_field"],
    "chunk": [*_CUTTING, "model", "base_url", "context_tokens", "output_tokens"],
    "search": [*_CUTTING, "base_url", "out", "include", "exclude", "text_field", "id_field"],
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        unknown = message.partition("unrecognized arguments: ")[2].split("=")[0].split()
        nearest = get_close_matches(unknown[0], self._option_string_actions, n=1) if unknown else []
        raise UsageError(
            f"{message}; " + (f"did you mean {nearest[0]}?" if nearest else f"see {self.prog} --help")
        )


def size_list(text: str) -> list[int]:
    return [int(size) for size in text.split(",")]


def _parser_for(command: str) -> argparse.ArgumentParser:
    parser = _Parser(f"summarizer {command}", description=_COMMANDS[command], allow_abbrev=False)
    add = parser.add_argument
    if command in ("run", "plan"):
        add("paths", nargs="*", metavar="INPUT", help="default: `inputs`; - is standard input")
    elif command == "check":
        add("summary", metavar="SUMMARY", help="a file; - is standard input")
        add("paths", nargs="+", metavar="SOURCE")
    elif command == "chunk":
        add("paths", nargs=1, metavar="FILE")
        add(
            *_SIZE,
            type=int,
            metavar="N",
            help="tokens a chunk (for `characters`, characters); default: run's cuts",
        )
        add("--overlap", "--overlap-tokens", type=int, metavar="N", help="in the unit of the size")
        add("--overlap-ratio", type=float, metavar="R", help="default: 0.12")
        add(
            "--preset", choices=["800/400", "openai", "1024/200", "llamaindex", "512/64"], help="size/overlap"
        )
        add("--sizes", type=size_list, metavar="N,N", help="compare sizes in one table")
        add("--encoding", choices=["o200k_base", "cl100k_base"], default="o200k_base")
        add(
            "--format",
            choices=["json", "jsonl", "strings"],
            help="JSON with metadata, JSON Lines or bare strings",
        )
        add("--html", nargs="?", const="", metavar="PAGE", help="write a page that shows the cuts")
    elif command == "search":
        add("query", metavar="QUERY")
        add("paths", nargs="*", metavar="INPUT", help="default: `inputs`")
        add("-k", "--top", type=int, default=5, metavar="K", help="how many chunks; default: 5")
        add(*_SIZE, type=int, metavar="N", help="tokens a chunk; default: 200")
    elif command == "schedule":
        add("paths", nargs="*", metavar="INPUT", help="default: `inputs`")
        add("--next", type=int, metavar="N", help="list the coming times, and run nothing")
        add("--after", metavar="TIME", help="where that list starts, in ISO 8601; default: now")
        add(
            "--print",
            choices=["cron", "systemd", "launchd"],
            help="print an entry for the system's scheduler",
        )
    elif command == "trace":
        add("result", metavar="RESULT.json")
        add("number", nargs="?", type=int, metavar="N", help="a sentence, from 1; default: all")
        return parser
    add("--config", metavar="FILE", help="default: ./config.yaml")
    if command != "init":
        add("--json", action="store_true", help="print JSON")
        _add_settings(parser, _SETTINGS.get(command))
    return parser


def _add_settings(parser: argparse.ArgumentParser, in_help: Sequence[str] | None) -> None:
    from jobs.settings import Job

    group = parser.add_argument_group(
        "settings", "each is also a key of config.yaml and a SUMMARIZER_ variable"
    )
    for name, field in Job.model_fields.items():
        flag, text = f"--{name.replace('_', '-')}", (field.description or "").replace("%", "%%")
        text += f" Default: {field.default}." if field.default and field.annotation is not bool else ""
        text = text if in_help is None or name in in_help else argparse.SUPPRESS
        if flag in parser._option_string_actions:
            continue
        if field.annotation is bool:
            group.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)
        else:
            action = "append" if get_origin(field.annotation) is list else "store"
            group.add_argument(flag, action=action, metavar="X", help=text)


def _dispatch(words: Sequence[str]) -> int:
    if not words or words[0] not in _COMMANDS:
        listing = "\n".join(f"  {name:10}{text}" for name, text in _COMMANDS.items())
        parser = _Parser(
            "summarizer",
            description=f"Summaries with every sentence tied to its passages.\n\ncommands:\n{listing}",
            epilog="`summarizer COMMAND --help` shows a command's options.",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        parser.add_argument("--version", action="version", version=version("summarizer"))
        parser.add_argument("command", choices=_COMMANDS, metavar="COMMAND")
        parser.parse_args(words[:1] or ["--help"])
    arguments = _parser_for(words[0]).parse_intermixed_args(words[1:])
    from jobs.report import log_to_standard_error

    log_to_standard_error()
    return int(import_module(f"jobs.commands.{words[0]}").main(arguments))


def main(words: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Cron's locale may hold nothing but ASCII.
    try:
        try:
            return _dispatch(sys.argv[1:] if words is None else words)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return Exit.STOPPED
        except (OSError, sqlite3.OperationalError) as error:
            raise storage_failure(error, getattr(error, "filename", None) or "the output folder") from None
    except SummarizerError as error:
        from summarizer.render.phrases import printable

        print(f"error: {printable(str(error))}", file=sys.stderr)
        return exit_code(error)
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
