"""Wall time for 200 documents of 9,000 words, 64 requests at once and 1 s a reply, beside the bare SDK.

usage: python -m benchmarks.throughput DATA.jsonl [PYTHON]
PYTHON is an interpreter with langchain-classic, langchain-openai and llama-index-llms-openai-like; with it,
those run too. Every time is that of a whole process, imports included.
"""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.common import corpus, measure
from tests.scripted import Server

PEERS = Path(__file__).with_name("peers.py").absolute()


async def reply(call):
    """Words from the prompt's middle: as many as it asks for, or 150 if it names no length."""
    await asyncio.sleep(1)
    middle = len(call.prompt) // 3
    text = " ".join(
        word
        for word in call.prompt[middle : middle + 2000].split()[1 : 1 + (call.words or 150)]
        if "[" not in word
    )
    usage = {"prompt_tokens": len(call.prompt) // 4, "completion_tokens": 200, "total_tokens": 0}
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": f"{text}."}}
    return {"id": "0", "object": "chat.completion", "model": "scripted", "choices": [choice], "usage": usage}


def main(path, peer_python=None):
    words = corpus(path, 200 * 9000).split(" ")
    with tempfile.TemporaryDirectory() as folder, Server(reply) as server:
        Path(folder, "in").mkdir()
        for number in range(200):
            text = " ".join(words[number * len(words) // 200 : (number + 1) * len(words) // 200])
            # The corpus repeats, and identical chunks would be paid for once.
            Path(folder, f"in/{number}.txt").write_text(
                text.replace(" this ", f" this {number} ").replace(" were ", f" were {number} "),
                encoding="utf-8",
            )
        flags = [
            "--model",
            "gpt-4o-mini",
            "--base-url",
            server.url,
            "--context-tokens",
            3000,
            "--concurrency",
            64,
        ]
        runs = {"summarizer": (measure("-m", "jobs", "run", "in", *flags, cwd=folder), len(server.calls))}
        Path(folder, "requests.json").write_text(json.dumps([call.body for call in server.calls]))
        for name in ["sdk", *(["langchain", "llamaindex"] if peer_python else [])]:
            server.calls.clear()
            python = sys.executable if name == "sdk" else peer_python
            runs[name] = measure(PEERS, name, server.url, cwd=folder, python=python), len(server.calls)
    for name, (run, requests) in runs.items():
        ratio = run.seconds / runs["sdk"][0].seconds
        print(
            f"{name:11} {run.seconds:5.1f} s  {ratio:.2f} x the SDK  {requests} requests  {run.peak_mb:.0f} MB"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
