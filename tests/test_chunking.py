import json
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from summarizer import chunk_text, count_tokens, read, split_text, summarize
from summarizer.chunking.figures import estimated_tokens
from summarizer.readers.text import from_text
from summarizer.tokens import ENCODINGS
from tests.conftest import ROOT, SMALL_WINDOW, assert_traced, write
from tests.files import pdf
from tests.scripted import report
from tests.strategies import texts, uncovered

STRATEGIES = ["recursive", "sentence", "markdown", "page", "tokens", "characters", "semantic"]
AUDIT = ROOT / "examples/water-audit.md"


def spans(chunks):
    return [(chunk.start_char, chunk.end_char) for chunk in chunks]


def assert_sound(text, size, encoding="o200k_base", **options):
    chunks = chunk_text(text, max_tokens=size, encoding=encoding, **options)
    for index, chunk in enumerate(chunks):
        assert chunk.text == text[chunk.start_char : chunk.end_char] != ""
        assert (chunk.index, chunk.n_tokens) == (index, count_tokens(chunk.text, encoding))
        assert chunk.over_limit == (chunk.n_tokens > size)
        assert not chunk.over_limit or len(chunk.text) == 1
    assert all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(spans(chunks)))
    assert not uncovered(text, spans(chunks))
    return chunks


@pytest.mark.parametrize("strategy", STRATEGIES)
@given(
    text=texts,
    size=st.sampled_from([1, 2, 7, 30, 200]),
    ratio=st.sampled_from([0, 0.12, 0.5]),
    encoding=st.sampled_from(ENCODINGS),
)
def test_chunks_fit_slice_back_count_true_and_cover_the_text(strategy, text, size, ratio, encoding):
    text = text[:1500]
    chunks = assert_sound(text, size, encoding, strategy=strategy, overlap_ratio=ratio)
    if strategy in ("tokens", "characters") and not ratio:
        assert "".join(chunk.text for chunk in chunks) == text


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("a" + " " * 1_000_000 + "b", 500),
        ("abcdefghij" * 2000, 100),
        ("売上📈増加。" * 50, 7),
        ("<|endoftext|> " * 40, 20),
    ],
    ids=["spaces", "letters", "emoji", "special"],
)
def test_hard_texts(strategy, text, size):
    assert not any(chunk.over_limit for chunk in assert_sound(text, size, strategy=strategy))


def test_repeated_text_keeps_its_own_ranges():
    chunks = chunk_text("Sales fell. Sales fell. Sales fell.", max_tokens=4, overlap_ratio=0)
    assert spans(chunks) == [(0, 11), (12, 23), (24, 35)]


def test_words_overlap_where_there_is_no_sentence():
    chunks = assert_sound(" ".join(f"w{n}" for n in range(60)), 12, overlap_tokens=6)
    assert all(b[0] < a[1] for a, b in pairwise(spans(chunks)))


@pytest.mark.parametrize("strategy", ["recursive", "sentence"])
def test_chunks_are_filled_with_whole_sentences_and_overlap_by_some(strategy):
    chunks = assert_sound(
        report(5000).replace("The nurses", "See Fig. 3: the U.S. nurses"), 200, strategy=strategy
    )
    assert all(chunk.text.startswith(("The", "See")) and chunk.text.endswith("too.") for chunk in chunks)
    assert all(chunk.n_tokens >= 120 for chunk in chunks[:-1])
    assert sum(b[0] < a[1] for a, b in pairwise(spans(chunks))) > 0.7 * len(chunks)


def test_tokens_slide_exactly():
    text = AUDIT.read_text(encoding="utf-8")
    chunks = assert_sound(text, 100, strategy="tokens", overlap_tokens=25)
    total = count_tokens(text)
    assert [(c.start_token, c.end_token) for c in chunks] == [
        (n, min(n + 100, total)) for n in range(0, total - 25, 75)
    ]


def test_characters():
    text = "0123456789" * 100
    assert split_text(text) == [text[:500], text[450:950], text[900:]]
    assert spans(chunk_text(text, strategy="characters")) == [(0, 500), (450, 950), (900, 1000)]
    assert split_text("a b🦜", 3, 2) == ["a b", " b🦜"]


def test_markdown_keeps_paths_and_blocks():
    code = "```\n# not a heading\n\n" + "x = 1. Y = 2\n" * 5 + "```"
    table = "\n".join(["| a | b |", "|---|---|", *["| North | 412 |"] * 8])
    text = f"# Top\n\n## One\n\nShort.\n\n## Two\n\n{report(50)}\n{code}\n\n{report(50)}\n{table}\n\n# Next\n\nEnd."
    chunks = assert_sound(text, 80, strategy="markdown")
    assert list(dict.fromkeys(chunk.section for chunk in chunks)) == ["Top > One", "Top > Two", "Next"]
    assert all(any(block in chunk.text for chunk in chunks) for block in (code, table))
    assert not {chunk.end_char for chunk in chunks} & {heading.end for heading in from_text(text).headings}


def test_page():
    chunks = chunk_text(
        read(write("a.pdf", pdf("One.", "Two.", report(150)))), max_tokens=100, strategy="page"
    )
    assert [(chunk.page, chunk.text) for chunk in chunks[:2]] == [(1, "One."), (2, "Two.")]
    assert {chunk.page for chunk in chunks[2:]} == {3}


@pytest.mark.parametrize("option", [{}, {"semantic_threshold": 0.15}])
def test_semantic_cuts_where_the_subject_changes(option):
    cats = "Cats hunt mice at night. Kittens drink their mother's milk. A cat sleeps for most of the day."
    banks = "The bank raised its interest rate. Loans have become more expensive. Borrowers now pay more interest."
    assert [chunk.text for chunk in chunk_text(f"{cats} {banks}", strategy="semantic", **option)] == [
        cats,
        banks,
    ]


@pytest.mark.parametrize(
    "options", [{"overlap_tokens": 500}, {"overlap_ratio": 1}, {"max_tokens": 0}, {"strategy": "x"}]
)
def test_impossible_sizes_are_errors(options):
    with pytest.raises(ValueError, match=r"overlap|size|strategy"):
        chunk_text("Text.", **options)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_drives_a_summary_within_the_budget(server, ask, strategy):
    text = AUDIT.read_text(encoding="utf-8")
    result = ask(text, strategy=strategy)
    assert max(call.tokens + call.cap for call in server.calls) <= 2000
    assert not uncovered(text, [(node.start, node.end) for node in result.nodes if node.level == 0])
    assert_traced(result.model_dump(), text)
    assert_traced(summarize(AUDIT, strategy=strategy, chunk_tokens=700).model_dump(), text)


def test_without_a_size_the_command_shows_the_cuts_of_a_run(cli, run):
    shown = json.loads(cli("chunk", AUDIT, "--json", *SMALL_WINDOW).out)
    nodes = run(AUDIT, *SMALL_WINDOW).result(AUDIT.name)["nodes"]
    assert [(c["start_char"], c["end_char"]) for c in shown] == [
        (n["start"], n["end"]) for n in nodes if not n["level"]
    ]


def test_exports_presets_comparisons_and_the_page(cli):
    flags = [AUDIT, "--preset", "512/64", "--encoding", "cl100k_base"]
    strings = [
        chunk.text for chunk in chunk_text(read(AUDIT), "", 512, encoding="cl100k_base", overlap_tokens=64)
    ]
    assert json.loads(cli("chunk", *flags, "--format", "strings").out) == strings
    assert [line["text"] for line in cli("chunk", *flags, "--format", "jsonl").lines] == strings
    whole = json.loads(cli("chunk", *flags, "--format", "json").out)
    assert (
        whole["tokens_with_overlap"] == sum(chunk["n_tokens"] for chunk in whole["chunks"]) > whole["tokens"]
    )
    assert [row.split()[0] for row in cli("chunk", AUDIT, "--sizes", "200,500").out.splitlines()] == [
        "size",
        "200",
        "500",
    ]
    assert (
        "estimates"
        in cli("chunk", write("a.txt", f"<b>{report(200)}"), "--size", 150, "--html", "cuts.html").out
    )
    page = Path("cuts.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;" in page
    assert page.count('class="overlap"') > 1
    assert cli("chunk", "cuts.html", "--html", "cuts.html").code == 2


def test_estimates_do_not_undercount_chinese():
    assert estimated_tokens("a" * 700) == {"Claude": 200, "Claude 4.7 and later": 260, "Gemini": 175}
    assert min(estimated_tokens("公司收入增长" * 100).values()) >= 600
