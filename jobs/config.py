"""Settings from flags, the environment, .env and config.yaml, in that order of rank."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from jobs.object_stores import is_url
from jobs.settings import Job
from summarizer.errors import DocumentError, UsageError
from summarizer.models.endpoint import environment, read_dotenv
from summarizer.readers import load_file
from summarizer.readers.text import decode

log = logging.getLogger("summarizer")

CONFIG_NAME = "config.yaml"
_PREFIX = "SUMMARIZER_"
_PATH_SETTINGS = ("inputs", "out", "state")


@dataclass(frozen=True)
class Config:
    job: Job
    file: Path | None
    # The settings that came from flags or the environment, which another process would not find by itself.
    overrides: Sequence[str]
    # Keys live here and never in `job`, which is hashed and printed.
    variables: Mapping[str, str] = field(repr=False)


def load_config(flags: Mapping[str, object], named_file: str | None) -> Config:
    file = Path(named_file or CONFIG_NAME).expanduser().absolute()
    has_file = bool(named_file) or file.exists()
    folder = file.parent if (file.parent / ".env").is_file() else Path.cwd()
    layers = [
        (str(file), file.parent, _read_yaml(file) if has_file else {}),
        (str(folder / ".env"), folder, _prefixed(read_dotenv(folder))),
        ("the environment", Path.cwd(), _prefixed(os.environ)),
        ("the flags", Path.cwd(), flags),
    ]
    values: dict[str, object] = {"out": os.path.abspath(file.parent / "summaries")}
    origins: dict[str, str] = {}
    for origin, base, layer in layers:
        for name, value in layer.items():
            is_path = name in _PATH_SETTINGS or (
                name == "embedding_model" and (base / str(value)).expanduser().is_dir()
            )
            values[name] = _anchored(value, base) if is_path else value
            origins[name] = origin
    overrides = list({**layers[-2][2], **flags})
    return Config(Job.of(values, origins), file if has_file else None, overrides, environment(folder))


def _anchored(value: object, base: Path) -> object:
    if isinstance(value, list):
        return [_anchored(each, base) for each in value]
    value = value.removeprefix("file://") if isinstance(value, str) else value
    if not isinstance(value, str) or value in ("", "-") or is_url(value):
        return value
    return os.path.join(base, os.path.expanduser(value))


def _prefixed(variables: Mapping[str, str]) -> dict[str, str]:
    values = {}
    for variable, value in variables.items():
        name = variable.removeprefix(_PREFIX).lower()
        if variable.startswith(_PREFIX) and value.strip() and name != "api_key":
            if name in Job.model_fields:
                values[name] = value.strip()
            else:
                log.warning("%s is not a setting, and is ignored", variable)
    return values


def _read_yaml(file: Path) -> dict[str, Any]:
    try:
        text = decode(load_file(file)).replace("\xa0", " ")  # As pasted from a web page.
        root = yaml.compose(text, yaml.SafeLoader)
        if root is None:
            return {}
        if not isinstance(root, yaml.MappingNode):
            raise UsageError(
                f"{file}: expected lines of the form `name: value`, with a space after the colon"
            )
        values: dict[str, Any] = {}
        for key, node in root.value:
            name = str(key.value).strip().lower().replace("-", "_")
            if name in values:
                raise UsageError(f"{file}, line {key.start_mark.line + 1}: {name} is set twice; keep one")
            values[name] = _value(node)
    except (DocumentError, RecursionError) as error:
        raise UsageError(f"{file}: {error}") from None
    except yaml.YAMLError as error:
        # The error's own text quotes the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        raise UsageError(
            f"{file}{f', line {mark.line + 1}' if mark else ''}: {getattr(error, 'problem', 'not YAML')}; "
            "indent with spaces, and put quotes around a value that starts with * or @ or holds a colon"
        ) from None
    if "api_key" in values:
        raise UsageError(f"{file}: keys go in .env, as OPENAI_API_KEY or SUMMARIZER_API_KEY")
    return {
        name: value for name, value in values.items() if value is not None or name not in Job.model_fields
    }


def _value(node: yaml.Node) -> Any:
    """Scalars stay as typed: YAML would make 420 of `deadline: 7:00` and False of `language: no`."""
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag.endswith(":null") else node.value
    if isinstance(node, yaml.SequenceNode):
        return [value for item in node.value if (value := _value(item)) is not None]
    return yaml.SafeLoader("").construct_document(node)
