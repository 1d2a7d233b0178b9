import json
import re
import shutil
from pathlib import Path

import jsonschema
import pytest

from docs.generate import generated
from tests.conftest import ROOT, SMALL_WINDOW, write
from tests.scripted import report

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def validate(result):
    jsonschema.validate(result, json.loads((ROOT / "docs/result.schema.json").read_bytes()))


@pytest.mark.parametrize("name", generated())
def test_generated_files_are_current(name):
    assert (ROOT / name).read_text(encoding="utf-8") == generated()[name], "run python docs/generate.py"


def test_results_digests_and_checks_follow_the_schema(cli, run, server):
    write("in/a.txt", report(3000, seed=1))
    write("in/b.txt", report(300, seed=2))
    write("claim.txt", "The moon is made of 12 cheeses.")
    ran = run("in", "--digest", "all", *server.flags, *SMALL_WINDOW)
    result = ran.result("a.txt")
    validate(result)
    validate(json.loads(Path(ran.lines[-1]["digest"]).read_bytes()))
    validate(json.loads(cli("check", "claim.txt", "in", "--json").out))
    validate(json.loads(blocks(ROOT / "docs/results.md", "json")[0]))
    del result["sentences"][0]["sources"][0]["quote"]
    with pytest.raises(jsonschema.ValidationError):
        validate(result)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, capsys):
    shutil.copytree(ROOT / "examples", "examples")
    for block in blocks(page, "python"):
        exec(block, {})
        assert capsys.readouterr().out


def test_the_readme_shows_real_output(cli):
    printed = cli("run", ROOT / "examples/water-audit.md", "--chunk-tokens", 1500, "--words", 150).out
    shown = blocks(ROOT / "README.md", "text")[0]
    assert " ".join(shown.split()) in " ".join(printed.split())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
