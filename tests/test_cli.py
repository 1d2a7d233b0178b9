import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from jobs.commands.init import template
from jobs.config import load_config
from summarizer.errors import UsageError
from tests.conftest import SMALL_WINDOW, assert_traced, write
from tests.scripted import error, report

TEXT = "The pumps at the depot failed twice in March.\r\nRepairs to the harbour wall cost far more than planned.\r\n"


def test_one_document_prints_its_summary_and_writes_its_files(cli):
    ran = cli("run", write("a.txt", "\ufeff" + TEXT))
    assert ran.code == 0
    assert " 2. Repairs to the harbour wall" in ran.out
    text = Path("summaries/a.txt.txt").read_bytes().decode()
    assert text == Path("a.txt").read_text(encoding="utf-8-sig")
    result = json.loads(Path("summaries/a.txt.json").read_bytes())
    assert result["documents"][0]["text_file"] == "a.txt.txt"
    assert result["sentences"][1]["sources"][0]["line"] == 2
    assert_traced(result, text)
    assert "2. line 2\n   > Repairs to the harbour wall" in Path("summaries/a.txt.md").read_text(
        encoding="utf-8"
    )


def test_trace_shows_a_passage_in_context_and_notices_a_changed_original(cli):
    cli("run", write("a.txt", TEXT))
    shown = cli("trace", "summaries/a.txt.json", 2).out
    assert "March. »Repairs to the harbour wall cost far more than planned.«" in shown
    assert "changed" not in shown
    write("a.txt", "Other text.")
    assert "has changed since" in cli("trace", "summaries/a.txt.json").out
    assert cli("trace", "summaries/a.txt.json", 3).code == cli("trace", "a.txt").code == 2


def test_standard_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert run("-").statuses == {"stdin": "done"}


def test_bad_files_are_named_and_the_rest_go_on(run):
    files = {"good.txt": TEXT, "empty.txt": "", "blank.md": " \n", "binary.txt": bytes(range(256)) * 9}
    for name, content in {
        **files,
        "cut.pdf": b"%PDF-1.7\n1 0",
        "cut.docx": b"PK\x03\x04",
        "a.exe": "MZ",
    }.items():
        write(f"in/{name}", content)
    ran = run("in", "missing.txt")
    assert ran.code == 3
    assert ran.statuses == {
        "good.txt": "done",
        **dict.fromkeys(["empty.txt", "blank.md", "a.exe"], "skipped"),
        **dict.fromkeys(["binary.txt", "cut.pdf", "cut.docx", "missing.txt"], "failed"),
    }
    for line in ran.documents.values():
        assert line["status"] == "done" or f"{line['source']}: {line['error']}" in ran.err


def test_nothing_done_is_exit_1(run):
    Path("empty").mkdir()
    assert run("missing.txt").code == run("empty").code == run("*.pdf").code == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.txt", "--context-tokens", 2048, "--output-tokens", 2048], "output_tokens 2,048"),
        (["a.txt", "--chunk-tokens", 50], "raise chunk_tokens"),
        (["a.txt", "--words", "many"], "words (in the flags)"),
        (["a.txt", "--wrods", 5], "did you mean --words?"),
        (["a.txt", "--model", "gpt-6-luna"], "OPENAI_API_KEY is not set"),
        (["a.txt", "--base-url", "http://127.0.0.1:1/v1"], "name the server's model"),
        (["a.txt", "--config", "none.yaml"], "none.yaml"),
        (["a.txt", "--deadline", "soon"], "07:00"),
        ([".", "--out", "."], "choose another out"),
        ([], "there is no input"),
    ],
)
def test_usage_errors_give_cause_and_remedy(cli, words, message):
    write("a.txt", TEXT)
    ran = cli("run", *words)
    assert ran.code == 2
    assert message in ran.err.splitlines()[-1]


def test_a_wrong_key_stops_the_run_and_is_written_nowhere(server, run):
    key = "sk-made-up-0123456789"
    write(".env", f"SUMMARIZER_API_KEY={key}")
    server.script = lambda call: error(401, f"Incorrect key: {key}")
    for number in range(40):
        write(f"in/{number}.txt", report(50, seed=number))
    ran = run("in", *server.flags, *SMALL_WINDOW)
    assert ran.code == 1
    assert set(ran.statuses.values()) == {"pending"}
    assert len(server.calls) <= 8
    written = b"".join(path.read_bytes() for path in Path("summaries").rglob("*") if path.is_file())
    assert key not in ran.out + ran.err + written.decode("latin-1")


def test_flags_beat_the_environment_then_dotenv_then_the_file(monkeypatch):
    names = ["words", "chunk_tokens", "concurrency", "workers"]
    write("job/config.yaml", "inputs: reports\n" + "".join(f"{name}: 1\n" for name in names))
    write("job/.env", "".join(f"SUMMARIZER_{name.upper()}=2\n" for name in names[:3]))
    for name in names[:2]:
        monkeypatch.setenv(f"SUMMARIZER_{name.upper()}", "3")
    job = load_config({"words": "4"}, "job/config.yaml").job
    assert [getattr(job, name) for name in names] == [4, 3, 2, 1]
    assert (job.inputs, job.out) == (
        [str(Path("job/reports").absolute())],
        str(Path("job/summaries").absolute()),
    )


def test_config_values_stay_as_typed():
    text = "Deadline: 7:00\r\nlanguage: no\r\nmax-cost: None\r\nwords:\r\nextra_body: {seed: 7}\r\n"
    job = load_config({}, str(write("config.yaml", text.encode("utf-16")))).job
    assert (job.deadline, job.language, job.max_cost, job.words) == ("7:00", "no", "none", None)
    assert job.extra_body == {"seed": 7}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("contxt_tokens: 5", "did you mean context_tokens"),
        ("words: 5\nwords: 6", "line 2: words is set twice"),
        ("include: *.pdf", "line 1"),
        ("words=5", "name: value"),
        ("extra_body: {a: !!python/object/apply:os.getcwd []}", "constructor"),
    ],
)
def test_config_mistakes_are_named(text, message):
    write("config.yaml", text)
    with pytest.raises(UsageError, match=message):
        load_config({}, None)


def test_init_writes_a_config_whose_every_line_works_and_never_overwrites(cli):
    assert (cli("init").code, cli("init").code) == (0, 2)
    assert load_config({}, None).job.model == "builtin"
    lines = [
        line.removeprefix("# ") for line in template().splitlines() if line.removeprefix("# ")[:1].islower()
    ]
    write("config.yaml", "\n".join(lines).replace("model: builtin", "model: llama3"))
    assert load_config({}, None).job.context_tokens == 8192


def test_the_built_in_model_says_that_it_cannot_follow_instructions(run):
    write("a.txt", report(100))
    assert "name a model" not in run("a.txt").err
    assert "name a model" in run("a.txt", "--language", "German").err


def test_help_imports_nothing_heavy():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "jobs", "--help"], capture_output=True, text=True
    )
    assert "trace" in ran.stdout
    assert not any(name in ran.stderr for name in ("openai", "tiktoken", "pydantic", "pdfium"))
