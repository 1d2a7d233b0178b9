"""A scripted OpenAI-compatible server on loopback, and made-up reports to send it."""

import asyncio
import inspect
import random
import re
import socket
import threading
from dataclasses import dataclass

from aiohttp import web

from summarizer import count_tokens

_SUBJECTS = "auditors engineers tenants inspectors clerks suppliers trustees planners farmers nurses"
_VERBS = "reviewed questioned measured repaired replaced delayed approved counted moved described"
_THINGS = "invoices valves ledgers permits meters contracts roofs samples routes budgets pumps forms"
_PLACES = "depot harbour clinic school quarry market bridge archive station orchard mill"


def report(words, seed=0, facts=()):
    """Paragraphs of filler, with `facts` planted evenly through them."""
    rng, sentences = random.Random(seed), []
    for _ in range(max(1, words // 12)):
        who, did, what, where = (rng.choice(each.split()) for each in (_SUBJECTS, _VERBS, _THINGS, _PLACES))
        sentences.append(
            f"The {who} {did} {rng.randrange(2, 900)} {what} at the {where} during week {rng.randrange(52)} too."
        )
    for number, fact in enumerate(facts):
        sentences.insert((2 * number + 1) * len(sentences) // (2 * len(facts)), fact)
    return "".join(each + ("\n\n" if rng.random() < 0.2 else " ") for each in sentences).strip() + "\n"


@dataclass
class Call:
    body: dict
    headers: dict

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def lines(self):
        return re.findall(r"^\[(\d+)\] (.*)$", self.prompt, re.MULTILINE)

    @property
    def tokens(self):
        return 3 + sum(4 + count_tokens(message["content"]) for message in self.body["messages"])

    @property
    def cap(self):
        return self.body.get("max_tokens") or self.body["max_completion_tokens"]

    @property
    def words(self):
        asked = re.search(r"at most (\d+) words", self.prompt)
        return int(asked[1]) if asked else 0

    @property
    def is_reduce(self):
        return "numbered notes" in self.prompt


def faithful(call, label=lambda number: f" [{number}]"):
    """Copies sentences up to the length asked for, those marked FACT first."""
    chosen, words = [], 0
    for number, text in sorted(call.lines, key=lambda line: "FACT" not in line[1]):
        words += len(text.split())
        if words > call.words and chosen:
            break
        chosen.append((int(number), text))
    return " ".join(text + label(number) for number, text in sorted(chosen)) or "OK."


def completion(call, content, finish="stop", prompt_tokens=None, **message):
    usage = {"prompt_tokens": prompt_tokens or call.tokens, "completion_tokens": count_tokens(content or "")}
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": content, **message},
    }
    return {"object": "chat.completion", "choices": [choice], "usage": usage}


def error(status, message="It went wrong.", headers=None, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status, headers=headers)


class Server:
    """`script` gets each Call and returns a reply's text, a JSON body or a whole response. `pages` answer GETs."""

    def __init__(self, script=faithful, routes=()):
        self.script = script
        self.calls = []
        self.pages = {"/v1/models": {"data": [{"id": "scripted"}]}}
        self._routes = routes
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=512)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}/v1"
        self.flags = ["--model", "scripted", "--base-url", self.url]
        self._loop = asyncio.new_event_loop()

    def __enter__(self):
        app = web.Application(client_max_size=2**28)
        app.add_routes(
            [*self._routes, web.post("/v1/chat/completions", self._chat), web.get("/{path:.*}", self._page)]
        )
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._do(self._runner.setup())
        self._do(web.SockSite(self._runner, self._socket).start())
        return self

    def __exit__(self, *_):
        self._do(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _do(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _chat(self, request):
        call = Call(await request.json(), dict(request.headers))
        self.calls.append(call)
        answer = self.script(call)
        answer = await answer if inspect.isawaitable(answer) else answer
        if isinstance(answer, str):
            answer = completion(call, answer)
        return answer if isinstance(answer, web.StreamResponse) else web.json_response(answer)

    async def _page(self, request):
        page = self.pages.get(request.path)
        page = page() if callable(page) else page
        if isinstance(page, web.StreamResponse):
            return page
        return error(404) if page is None else web.json_response(page)
