"""How much of a server's token limit a run of about three minutes uses, and how many requests get a 429.

usage: python -m benchmarks.token_limit bucket|sliding|fixed headers|setting|nothing
"""

import asyncio
import sys
import tempfile
import time
from pathlib import Path

from aiohttp import web

from benchmarks.common import measure
from tests.limited import Limit
from tests.scripted import Server, completion, error, faithful, report

PER_MINUTE = 300_000


def main(kind, told_by):
    limit = Limit(kind, PER_MINUTE)

    async def reply(call):
        is_allowed, headers = limit.take(call.tokens + call.cap, time.monotonic())
        headers = headers if told_by == "headers" else {}
        if not is_allowed:
            return error(429, code="rate_limit_exceeded", headers=headers)
        await asyncio.sleep(1)
        return web.json_response(completion(call, faithful(call)), headers=headers)

    with tempfile.TemporaryDirectory() as folder, Server(reply) as server:
        for number in range(40):
            Path(folder, f"{number}.txt").write_text(report(9000, seed=number))
        flags = [*server.flags, "--context-tokens", 3000, "--concurrency", 64]
        flags += ["--tokens-per-minute", PER_MINUTE] if told_by == "setting" else []
        measure("-m", "jobs", "run", "*.txt", *flags, cwd=folder)
    # Every kind allows one minute's tokens at once, so only what follows that burst shows the pace.
    start, end = limit.accepted[0][0], limit.accepted[-1][0]
    minutes = (end - start) // 60
    used = sum(tokens for at, tokens in limit.accepted if start + 59 <= at < start + 60 * minutes - 1)
    share, refused = used / (minutes - 1) / PER_MINUTE, limit.refused / len(server.calls)
    print(
        f"{kind}, {told_by}: {share:.0%} of the limit used; {refused:.1%} of {len(server.calls)} requests refused"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
