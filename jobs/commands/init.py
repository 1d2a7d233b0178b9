from argparse import Namespace
from pathlib import Path

from jobs.config import CONFIG_NAME
from jobs.exits import Exit
from jobs.settings import Job
from summarizer.errors import UsageError
from summarizer.settings import Cutting

_EXAMPLES = {
    "base_url": "http://localhost:11434/v1",
    "context_tokens": 8192,
    "output_tokens": 1000,
    "words": 250,
    "cluster": "tcp://scheduler:8786",
    "state": "/var/lib/summarizer",
    "schedule": '"0 7 * * 1-5"',
    "notify": '["json://localhost:8000/hook"]',
    "embedding_model": "Xenova/all-MiniLM-L6-v2",
    "semantic_threshold": 0.2,
    "language": "German",
    "instructions": "Stress risks and deadlines.",
    "extra_body": "{seed: 7}",
    "concurrency": 32,
    "requests_per_minute": 500,
    "tokens_per_minute": 200000,
    "max_cost": 25,
    "input_price": 0.1,
    "output_price": 0.5,
    "include": '["*.pdf", "*.docx"]',
    "exclude": "[drafts]",
    "workers": 4,
    "deadline": '"07:00"',
    "timezone": "Europe/Berlin",
}
_HEADER = """\
# One file is one job, and paths are relative to it. Keys go in .env, beside it.
# Each setting is also a flag (--context-tokens) and a variable (SUMMARIZER_CONTEXT_TOKENS).
"""


def setting_names() -> list[str]:
    """The most wanted first, and the fine points of cutting last."""
    general = (name for name in Job.model_fields if name not in Cutting.model_fields)
    return list(dict.fromkeys(["inputs", "out", "model", *general, *Cutting.model_fields]))


def template(inputs: str = "reports") -> str:
    in_force = {"inputs": f"[{inputs}]", "out": "summaries", "model": "builtin"}
    blocks = [_HEADER]
    for name in setting_names():
        field = Job.model_fields[name]
        example = _EXAMPLES.get(name, str(field.default).lower())
        line = f"{name}: {in_force[name]}" if name in in_force else f"# {name}: {example}"
        blocks.append(f"# {field.description}\n{line}\n")
    return "\n".join(blocks)


def main(arguments: Namespace) -> int:
    path = Path(arguments.config or CONFIG_NAME)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(template())
    except FileExistsError:
        raise UsageError(f"{path} is there already; edit it, or move it away first") from None
    print(f"Wrote {path}. Set `inputs` in it, then try `summarizer plan` and `summarizer run`.")
    return Exit.DONE
