import json
import os
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from jobs.cli import main
from summarizer import Document, summarize
from tests.scripted import Server

ROOT = Path(__file__).parent.parent
PRICES = ["--input-price", 10, "--output-price", 40]
SMALL_WINDOW = ["--context-tokens", "2000", "--output-tokens", "300"]

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has a folder of its own, and none of the developer's keys or settings."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "SUMMARIZER_", "AWS_")):
            monkeypatch.delenv(name)


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def ask(server):
    """Summarize a text with the scripted server, through the library."""

    def summarize_text(text, **settings):
        defaults = {"model": "scripted", "base_url": server.url, "context_tokens": 2000, "output_tokens": 300}
        return summarize(Document(text, "report.txt"), **defaults | settings)

    return summarize_text


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("summarizer.models.chat.retry_wait", lambda state: 0.01)


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def documents(self):
        return {line["id"]: line for line in self.lines if line["type"] == "document"}

    @property
    def statuses(self):
        return {name: line["status"] for name, line in self.documents.items()}

    def result(self, name):
        return json.loads(Path(self.documents[name]["result"]).read_bytes())


@pytest.fixture
def cli(capsys, monkeypatch):
    monkeypatch.setenv("SUMMARIZER_WORKERS", "1")

    def call(*words):
        capsys.readouterr()
        code = main([str(word) for word in words])
        return Ran(int(code), *capsys.readouterr())

    return call


@pytest.fixture
def run(cli):
    return lambda *words: cli("run", "--json", *words)


def start(*words, **options):
    """The command as a process of its own, for signals and locks."""
    command = [sys.executable, "-m", "jobs", *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def needs(thing, what):
    """Skips on a user's machine, and fails in CI."""
    if not thing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return thing


def assert_traced(result, text):
    """The rules that hold for every result."""
    nodes = {node["id"]: node for node in result["nodes"]}
    for node in result["nodes"]:
        if children := [nodes[child] for child in node["children"]]:
            assert (node["start"], node["end"]) == (children[0]["start"], children[-1]["end"])
        for sentence in node["sentences"]:
            assert len(sentence["sources"]) <= 4
            assert sentence["sources"] or sentence["flags"]
            for source in sentence["sources"]:
                assert source["quote"] == text[source["start"] : source["end"]]
                assert node["start"] <= source["start"] < source["end"] <= node["end"]
            for child, index in sentence["from"]:
                assert child in node["children"]
                assert index < len(nodes[child]["sentences"])
    assert [s["text"] for s in result["sentences"]] == [s["text"] for s in result["nodes"][-1]["sentences"]]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def wait_until(condition, seconds=120):
    give_up_at = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up_at
        time.sleep(0.02)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
