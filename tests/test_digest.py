import json
import os
from pathlib import Path

import pytest

from tests.conftest import SMALL_WINDOW, write
from tests.scripted import error, faithful, report


def digest_of(ran):
    """Also checks every quote against the text that the digest kept."""
    path = Path(ran.lines[-1]["digest"])
    digest = json.loads(path.read_bytes())
    texts = [(path.parent / each["text_file"]).read_bytes().decode() for each in digest["documents"]]
    for source in (
        s for node in digest["nodes"] for sentence in node["sentences"] for s in sentence["sources"]
    ):
        assert source["quote"] == texts[source["document"]][source["start"] : source["end"]]
    return digest


def ids(digest):
    return [each["id"] for each in digest["documents"]]


def test_a_digest_traces_each_sentence_to_its_document_and_names_what_it_left_out(server, run):
    facts = {f"{n:02}.txt": f"FACT: site {700 + n} flooded." for n in (0, 9, 17)}
    for number in range(18):
        name = f"{number:02}.txt"
        write(f"in/{name}", report(400, seed=number, facts=[facts[name]] if name in facts else []))
    write("in/bad.pdf", b"%PDF-1.7")
    ran = run("in", *server.flags, *SMALL_WINDOW, "--digest", "all")
    digest = digest_of(ran)
    assert [node["document"] for node in digest["nodes"] if node["level"] == 0] == list(range(18))
    assert digest["nodes"][-1]["level"] >= 2
    assert [digest["nodes"][-1][name] for name in ("document", "start", "end")] == [None] * 3
    cited = {s["text"]: ids(digest)[s["sources"][0]["document"]] for s in digest["sentences"]}
    assert all(cited[fact] == name for name, fact in facts.items())
    assert "bad.pdf" in digest["warnings"][0]
    again = run("in", *server.flags, *SMALL_WINDOW, "--digest", "all")
    assert again.lines[-1] == {**ran.lines[-1], "requests": 0}


def test_the_builtin_digest_gives_each_document_a_turn(run):
    write("in/long.txt", report(3000))
    write("in/short.txt", "The canteen will close in June.")
    assert "The canteen will close in June." in [
        s["text"] for s in digest_of(run("in", "--digest", "all", "--words", 40))["sentences"]
    ]


def test_new_means_new_or_changed_since_the_last_digest(run):
    write("in/a.txt", "Sales fell in May.")
    write("in/b.txt", "Costs rose in June.")
    write("in/c.txt", bytes(range(256)))
    first = run("in", "--digest", "new")
    os.rename("in/b.txt", "in/renamed.txt")
    assert run("in", "--digest", "new").lines[-1]["digest"] is None
    write("in/a.txt", "Sales rose after all.")
    write("in/c.txt", "The mended file reads well.")
    assert ids(digest_of(run("in", "--digest", "new"))) == ["a.txt", "c.txt"]
    assert ids(digest_of(first)) == ["a.txt", "b.txt"]


@pytest.mark.parametrize(("status", "code"), [(400, 3), (402, 1)])
def test_documents_wait_for_the_next_digest_if_this_one_fails(server, run, status, code):
    command = [write("a.txt", "Sales fell."), *server.flags, *SMALL_WINDOW, "--digest", "new"]
    server.script = lambda call: error(status) if call.is_reduce else faithful(call)
    assert run(*command).code == code
    server.script = faithful
    assert ids(digest_of(run(*command))) == ["a.txt"]
