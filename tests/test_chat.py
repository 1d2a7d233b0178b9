import asyncio
import json
import socket
import time
from email.utils import formatdate

import pytest
from aiohttp import web

from summarizer import Document, summarize, summarize_async
from summarizer.errors import DocumentError, RunStopped, UsageError
from summarizer.models.endpoint import OPENAI_URL, Endpoint
from summarizer.models.prices import look_up
from summarizer.models.signals import advised_wait, was_truncated
from summarizer.settings import Settings
from tests.conftest import write
from tests.scripted import Server, completion, error, faithful, report

TEXT = "Sales fell in May. Costs rose in June."
KEY = "sk-made-up-0123456789"


def first_then_faithful(server, *answers):
    waiting = list(answers)
    server.script = lambda call: waiting.pop(0)() if waiting else faithful(call)


@pytest.mark.parametrize(
    "answer",
    [
        lambda: error(500),
        lambda: error(408),
        lambda: error(429, code="rate_limit_exceeded", headers={"retry-after-ms": "20"}),
        lambda: web.json_response([{"error": {"message": "You exceeded your current quota"}}], status=429),
        lambda: error(200, code=502),
        lambda: web.Response(text="<html>Gateway</html>", content_type="text/html"),
        lambda: web.Response(text='{"choices": [', content_type="application/json"),
        lambda: web.json_response(None),
        lambda: web.json_response({"choices": []}),
    ],
)
def test_a_passing_failure_is_tried_again(server, ask, quick_retries, answer):
    first_then_faithful(server, answer)
    assert ask(TEXT).text == TEXT
    assert len(server.calls) == 2


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda: error(401, f"Incorrect API key provided: {KEY}"), "refused the key"),
        (lambda: error(429, type="insufficient_quota"), "quota"),
        (lambda: error(429, code="project_spend_limit_exceeded"), "quota"),
        (lambda: error(429, details=[{"quotaId": "GenerateRequestsPerDayPerProject"}]), "quota"),
        (lambda: error(200, code=402), "quota"),
        (lambda: error(404, "model 'scripted' not found"), "check model"),
        (lambda: error(400, code="unsupported_parameter", param="seed"), "refused a parameter"),
        (lambda: web.Response(status=307, headers={"location": "/elsewhere"}), "check base_url"),
    ],
)
def test_a_lasting_failure_stops_at_once(server, ask, monkeypatch, answer, cause):
    monkeypatch.setenv("SUMMARIZER_API_KEY", KEY)
    server.script = lambda call: answer()
    with pytest.raises(RunStopped, match=cause) as raised:
        ask(TEXT)
    assert len(server.calls) == 1
    assert KEY not in str(raised.value)


@pytest.mark.parametrize(
    "answer", [lambda: error(422), lambda: error(403, "Input was flagged by moderation")]
)
def test_a_rejection_fails_only_the_document(server, ask, answer):
    server.script = lambda call: answer()
    with pytest.raises(DocumentError, match="rejected"):
        ask(TEXT)


@pytest.mark.parametrize(
    "answer",
    [
        lambda: error(429, "Request too large for scripted", code="rate_limit_exceeded"),
        lambda: error(500, type="exceed_context_size_error"),
        lambda: error(400, "prompt is too long"),
        lambda: web.Response(status=413),
    ],
)
def test_each_kind_of_overflow_splits(server, ask, answer):
    first_then_faithful(server, answer)
    ask(report(400))
    whole, first, second = ([text for _, text in call.lines] for call in server.calls[:3])
    assert first + second == whole


def test_only_the_failing_chunk_is_sent_again(server, ask, quick_retries):
    failures = [error(503), error(503)]
    server.script = lambda call: failures.pop() if "FACT" in call.prompt and failures else faithful(call)
    result = ask(report(6000, facts=["FACT: it broke."]))
    assert len(server.calls) == result.usage.requests + 2


def test_a_trickling_reply_times_out(server, ask, quick_retries):
    first_then_faithful(server, lambda: asyncio.sleep(60))
    assert ask(TEXT, timeout=1).text == TEXT


def test_advice_on_waiting():
    assert advised_wait({"retry-after-ms": "250", "retry-after": "9"}, "") == 0.25
    assert advised_wait({"retry-after": "20"}, "") == 20
    assert 25 < advised_wait({"retry-after": formatdate(time.time() + 30, usegmt=True)}, "") <= 30
    assert advised_wait({}, json.dumps({"details": [{"retryDelay": "7s"}]})) == 7
    assert [advised_wait({"retry-after": text}, "") for text in ("soon", "0", "-1", "nan")] == [None] * 4


@pytest.mark.parametrize(
    "content", [f"<think>Hm. Let me see.</think>{TEXT}", f"Hm. Let me see.</think>\n{TEXT}"]
)
def test_thinking_is_no_part_of_a_summary(server, ask, content):
    server.script = lambda call: content
    assert ask(TEXT).text == TEXT


def test_parameters_follow_the_model(server, ask):
    ask(TEXT)
    ask(TEXT, model="gpt-6-luna", extra_body={"seed": 7})
    local, reasoning = (call.body.keys() - {"model", "messages"} for call in server.calls)
    assert local == {"max_tokens", "temperature"}
    assert reasoning == {"max_completion_tokens", "reasoning_effort", "seed"}
    assert server.calls[1].body["reasoning_effort"] == "none"


@pytest.mark.parametrize("model", ["my-deployment", "gpt-5.4-mini"])
def test_refused_parameters_are_reworded(server, ask, model):
    def picky(call):
        for name in ("max_tokens", "temperature", "reasoning_effort"):
            if call.body.get(name, "low") != "low":
                return error(400, f"Unsupported: '{name}'", code="unsupported_value", param=name)
        return faithful(call)

    server.script = picky
    assert ask(report(3000), model=model).sentences
    assert server.calls[-1].body["max_completion_tokens"] == 300


def test_text_that_the_server_dropped_is_sent_again(server, ask):
    def keeps_2048(call):
        is_cut = call.tokens > 2048
        return completion(
            call, "Unread text." if is_cut else faithful(call), prompt_tokens=min(2048, call.tokens)
        )

    server.script = keeps_2048
    result = ask(report(2400, facts=["FACT: one.", "FACT: two."]), context_tokens=8000)
    assert "FACT: one. " in result.text
    assert "Unread" not in result.model_dump_json()


def test_truncation_is_told_from_another_tokenizer():
    assert was_truncated(3300, 2050, None)
    assert was_truncated(1900, 1502, window=3000)
    assert not was_truncated(3000, 2400, 4096)
    assert not was_truncated(3000, 0, None)


@pytest.mark.parametrize(
    "pages",
    [
        {
            "/v1/models": {
                "data": [{"id": "other", "max_model_len": 99}, {"id": "scripted", "max_model_len": 3000}]
            }
        },
        {"/v1/models": {"data": [{"id": "x.gguf", "meta": {"n_ctx": 3000, "n_ctx_train": 8192}}]}},
        {"/v1/models": {"data": [{"id": "scripted", "context_length": 3000}]}},
        {
            "/api/v1/models": {
                "models": [{"key": "scripted", "loaded_instances": [{"config": {"context_length": 3000}}]}]
            }
        },
        {"/model/info": {"data": [{"model_name": "scripted", "model_info": {"max_input_tokens": 3000}}]}},
    ],
)
def test_the_window_comes_from_the_server(server, ask, pages):
    server.pages |= pages
    ask(TEXT, context_tokens=None, output_tokens=None)
    assert server.calls[0].cap == 750


def test_ollama_loads_the_model_before_it_is_asked_for_its_window(server, ask):
    loaded = {"name": "scripted:latest", "context_length": 3000}
    server.pages["/api/ps"] = lambda: {"models": [loaded] if server.calls else []}
    ask(TEXT, context_tokens=None, output_tokens=None)
    assert [(call.cap, bool(call.lines)) for call in server.calls] == [(1, False), (750, True)]


def test_an_unknown_window_is_stated(server, cli):
    ran = cli("run", write("a.txt", TEXT), *server.flags)
    assert "4096 tokens are assumed" in ran.err


def test_a_local_name_gets_no_hosted_price():
    def listing(model, url):
        return look_up(Settings.of({"model": model}), Endpoint(url, "", ""))

    assert listing("deepseek-r1:8b", "http://localhost:11434/v1").price is None
    assert listing("gpt-4o-mini", OPENAI_URL).price.of(1e6, 1e6) == pytest.approx(0.75)
    assert listing("gpt-4o-mini", OPENAI_URL).context_tokens == 128_000


def test_a_dead_server_stops_the_run():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(RunStopped, match="start the server"):
            summarize(Document(TEXT), model="any", base_url=f"http://127.0.0.1:{unused.getsockname()[1]}/v1")


def test_openais_key_and_headers_reach_no_other_server(server, ask, monkeypatch):
    secrets = {
        "API_KEY": KEY,
        "ORG_ID": "org-secret",
        "PROJECT_ID": "secret",
        "CUSTOM_HEADERS": "X-Team: secret",
    }
    for name, value in secrets.items():
        monkeypatch.setenv(f"OPENAI_{name}", value)
    ask(TEXT)
    assert "secret" not in str(server.calls[0].headers)
    assert KEY not in str(server.calls[0].headers)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    ask(TEXT, base_url=None)
    assert server.calls[1].headers["Authorization"] == f"Bearer {KEY}"


def test_a_key_in_dotenv_is_read_as_typed(server, ask):
    write(".env", 'SUMMARIZER_API_KEY="a${HOME}b\\n"\r\n'.encode("utf-16"))
    ask(TEXT)
    assert server.calls[0].headers["Authorization"] == "Bearer a${HOME}b"


def test_a_proxy_does_not_capture_a_local_server(server, ask, monkeypatch):
    with Server() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1"))
        ask(TEXT)
    assert (len(server.calls), len(proxy.calls)) == (1, 0)


def test_no_text_goes_to_openai_for_a_model_that_it_lacks(server, ask, monkeypatch):
    monkeypatch.setattr(Endpoint, "is_openai", True)
    with pytest.raises(UsageError, match="is not set"):
        ask(TEXT, model="llama3")
    monkeypatch.setenv("SUMMARIZER_API_KEY", KEY)
    with pytest.raises(RunStopped, match="no text was sent"):
        ask(TEXT, model="llama3")
    assert not server.calls
    server.pages["/v1/models/gpt-6-luna"] = {"id": "gpt-6-luna"}
    assert ask(TEXT, model="gpt-6-luna").usage.cost > 0


def test_a_key_alone_sends_nothing(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert summarize(Document(TEXT)).model == "builtin"
    assert not server.calls


def test_works_inside_a_running_loop(ask):
    async def notebook():
        return ask(TEXT).text, (await summarize_async(Document(TEXT))).text

    assert asyncio.run(notebook()) == (TEXT, TEXT)
