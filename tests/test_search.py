import json

from aiohttp import web

from tests.conftest import ROOT, write
from tests.files import pdf
from tests.scripted import Server, report


def test_finds_by_meaning_with_page_and_range_and_stores_the_embeddings(cli, monkeypatch):
    write("pets.pdf", pdf(report(200), "Our kitten sleeps all day on the sofa."))
    command = [
        "search",
        "a cat napping",
        "pets.pdf",
        ROOT / "examples",
        "--strategy",
        "page",
        "--json",
        "-k",
        2,
    ]
    first = cli(*command)
    best, _ = json.loads(first.out)
    assert (best["text"], best["page"]) == ("Our kitten sleeps all day on the sofa.", 2)
    monkeypatch.delattr("jobs.search.load_embedder")
    assert cli(*command).out == first.out


def test_text_past_the_models_window_is_found(cli):
    write(
        "in/long.txt",
        report(900) + "Our kitten sleeps all day on the sofa, and the old cat dozes beside her. " * 5,
    )
    write("in/other.txt", "The farmers keep sheep.")
    best = json.loads(cli("search", "a cat napping", "in", "--size", 4000, "--json").out)[0]
    assert best["source"].endswith("long.txt")
    assert best["n_tokens"] > 1000


def test_a_named_server_gets_all_the_text_once(cli):
    sent = []

    async def embeddings(request):
        texts = (await request.json())["input"]
        sent.extend(texts)
        data = [{"index": n, "embedding": [text.count("cat"), 0.1]} for n, text in enumerate(texts)]
        return web.json_response({"data": data[::-1]})

    write("a.txt", report(600, facts=["The cat sleeps."]))
    with Server(routes=[web.post("/v1/embeddings", embeddings)]) as server:
        command = ["search", "cat", "a.txt", "--base-url", server.url, "--embedding-model", "any", "--json"]
        assert "The cat sleeps." in json.loads(cli(*command).out)[0]["text"]
        assert set(report(600).split()) <= set(" ".join(sent).split())
        sent.clear()
        assert cli(*command).code == 0
    assert not sent
