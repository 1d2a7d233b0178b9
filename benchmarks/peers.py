"""The other side of benchmarks.throughput: the same job, with the same window, cap and concurrency."""

import asyncio
import json
import os
import sys
import sysconfig
from pathlib import Path

CONTEXT, OUTPUT, CONCURRENCY = 3000, 750, 64


def texts():
    return [path.read_text(encoding="utf-8") for path in sorted(Path("in").iterdir())]


def pooled_client():
    """The frameworks have no limit across documents, so their HTTP pool sets it."""
    import httpx2
    import openai

    return openai.DefaultAsyncHttpxClient(limits=httpx2.Limits(max_connections=CONCURRENCY), timeout=600)


async def sdk(url):
    import openai

    client = openai.AsyncOpenAI(base_url=url, api_key="none", http_client=openai.DefaultAioHttpClient())
    bodies = iter(json.loads(Path("requests.json").read_text()))

    async def send_one_by_one():
        for body in bodies:
            await client.chat.completions.create(**body)

    async with client:
        await asyncio.gather(*(send_one_by_one() for _ in range(CONCURRENCY)))


async def langchain(url):
    from langchain_classic.chains.summarize import load_summarize_chain
    from langchain_openai import ChatOpenAI
    from langchain_text_splitters import RecursiveCharacterTextSplitter

    llm = ChatOpenAI(
        model="gpt-4o-mini",
        base_url=url,
        api_key="none",
        max_tokens=OUTPUT,
        http_async_client=pooled_client(),
    )
    room = CONTEXT - OUTPUT - 50
    splitter = RecursiveCharacterTextSplitter.from_tiktoken_encoder(
        "o200k_base", chunk_size=room, chunk_overlap=200
    )
    chain = load_summarize_chain(llm, chain_type="map_reduce", token_max=room)

    async def summarize(text):
        await chain.ainvoke(splitter.create_documents([text]))

    await asyncio.gather(*map(summarize, texts()))


async def llamaindex(url):
    from llama_index.core.response_synthesizers import get_response_synthesizer
    from llama_index.llms.openai_like import OpenAILike

    sizes = {"context_window": CONTEXT, "max_tokens": OUTPUT, "timeout": 600}
    llm = OpenAILike(
        model="scripted",
        api_base=url,
        api_key="none",
        is_chat_model=True,
        async_http_client=pooled_client(),
        **sizes,
    )
    tree = get_response_synthesizer(llm=llm, response_mode="tree_summarize", use_async=True)
    await asyncio.gather(*(tree.aget_response("Summarize this report.", [text]) for text in texts()))


if __name__ == "__main__":
    # LlamaIndex ships the vocabulary that LangChain would download.
    for cache in Path(sysconfig.get_path("purelib")).glob("llama_index/core/_static/tiktoken_cache"):
        os.environ["TIKTOKEN_CACHE_DIR"] = str(cache)
    asyncio.run(globals()[sys.argv[1]](sys.argv[2]))
