"""Writes the files that are made from the code. A test checks that they are current.

usage: python docs/generate.py
"""

import json
from pathlib import Path

from jobs.commands.init import setting_names, template
from jobs.settings import Job
from summarizer.result import Result

ROOT = Path(__file__).parent.parent
TABLE = "| Setting | Default | Meaning |\n|---|---|---|\n"


def settings_page():
    rows = []
    for name in setting_names():
        field = Job.model_fields[name]
        default = "" if field.default in (None, [], {}) else f"`{str(field.default).lower()}`"
        rows.append(f"| `{name}` | {default} | {field.description.replace('*', '&#42;')} |\n")
    prose = (ROOT / "docs/settings.md").read_text(encoding="utf-8").partition(TABLE)[0]
    return prose + TABLE + "".join(rows)


def generated():
    return {
        "config.yaml": template("examples"),
        "docs/settings.md": settings_page(),
        "docs/result.schema.json": json.dumps(Result.model_json_schema(mode="serialization"), indent=2)
        + "\n",
    }


if __name__ == "__main__":
    for name, text in generated().items():
        (ROOT / name).write_text(text, encoding="utf-8")
