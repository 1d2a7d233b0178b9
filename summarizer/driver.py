"""Growing a tree with a model that takes its time."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable

from summarizer.asking import Request
from summarizer.errors import DocumentError, Postponed, SummarizerError
from summarizer.replies import Outcome
from summarizer.tree import Tree

# After one chunk fails the others go on, since their replies serve the next run; but not without end.
_MOST_FAILED_CHUNKS = 3


async def grow(tree: Tree, reply: Callable[[Request], Awaitable[Outcome]], width: int) -> None:
    """Keeps up to `width` requests open. Those in flight are awaited even after a failure: they are paid for."""
    ready = deque(tree.first_requests())
    running: dict[asyncio.Future[Outcome], Request] = {}
    finished: asyncio.Queue[asyncio.Future[Outcome]] = asyncio.Queue()
    errors: list[SummarizerError] = []
    failed_chunks = 0
    try:
        while ready or running:
            while ready and len(running) < width:
                request = ready.popleft()
                task: asyncio.Future[Outcome] = asyncio.ensure_future(reply(request))
                task.add_done_callback(finished.put_nowait)
                running[task] = request
            task = await finished.get()
            try:
                ready.extendleft(reversed(tree.answer(running.pop(task), task.result())))
            except SummarizerError as error:
                errors.append(error)
                failed_chunks += not isinstance(error, Postponed)
            if failed_chunks >= _MOST_FAILED_CHUNKS:
                ready.clear()
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
    if errors:
        raise min(errors, key=lambda error: not isinstance(error, DocumentError))
