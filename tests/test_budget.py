from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from summarizer import Document, count_tokens
from summarizer.budget import Budget
from summarizer.chunking.leaves import cut_leaves
from summarizer.errors import UsageError
from summarizer.prompts import lines_tokens
from summarizer.readers.text import from_text
from summarizer.settings import Settings
from summarizer.tokens import load_encoding
from summarizer.tree import Tree
from tests.scripted import Call, report
from tests.strategies import texts, uncovered


def budget_of(**settings):
    return Budget.of(Settings.of(settings))


def test_counts_special_tokens_and_a_million_spaces():
    assert count_tokens("<|endoftext|>") == 7
    assert count_tokens("🦜", "cl100k_base") == 3
    assert 7_000 < count_tokens(" " * 1_000_000) < 9_000


def test_a_long_text_counts_as_in_one_pass():
    text = report(90_000)
    assert count_tokens(text) == len(load_encoding("o200k_base").encode_ordinary(text))


def test_a_budget_without_room_shows_its_arithmetic():
    with pytest.raises(UsageError, match=r"context_tokens 2,048 - prompt \d+ - output_tokens 2,048 = -\d+"):
        budget_of(context_tokens=2048, output_tokens=2048)


def test_defaults():
    assert (budget_of(context_tokens=4000).output_tokens, budget_of().output_tokens) == (1000, 2000)
    assert budget_of(context_tokens=128_000).text_tokens == 8000


def test_instructions_cost_room_and_words_do_not():
    plain = budget_of(context_tokens=2000).text_tokens
    assert budget_of(context_tokens=2000, words=1234).text_tokens == plain
    assert budget_of(context_tokens=2000, instructions="Stress risk. " * 50).text_tokens <= plain - 150


@given(texts.filter(str.strip), st.integers(200, 500))
def test_chunks_fit_cover_the_text_and_are_counted_as_sent(text, size):
    budget = budget_of(chunk_tokens=size)
    leaves = cut_leaves(from_text(text), budget)
    assert not uncovered(text, [leaf.span for leaf in leaves])
    for leaf in leaves:
        assert lines_tokens(leaf.lines) <= size
        assert (leaf.lines[0].span.start, leaf.lines[-1].span.end) == leaf.span
    for request in Tree(leaves, budget).first_requests():
        assert Call({"messages": request.messages}, {}).tokens == request.input_tokens


def test_letters_without_whitespace_are_all_kept():
    text = "abcdefghij" * 2000
    leaves = cut_leaves(Document(text), budget_of(chunk_tokens=200))
    assert not uncovered(text, [leaf.span for leaf in leaves])
    assert max(lines_tokens(leaf.lines) for leaf in leaves) <= 200


def test_chunks_overlap_by_whole_sentences_and_end_before_headings():
    text = "".join(f"## Part {n}\n\n{report(120, seed=n)}\n" for n in range(30))
    leaves = cut_leaves(from_text(text), budget_of(chunk_tokens=1000))
    assert len(leaves) > 4
    for leaf, following in pairwise(leaves):
        shared = [line for line in following.lines if line in leaf.lines]
        assert 0 < lines_tokens(shared) <= 120
        assert text[leaf.span.end :].lstrip().startswith("## Part")


def test_an_insertion_changes_few_chunks():
    text, budget = report(40_000), budget_of(chunk_tokens=1500)

    def chunks(text):
        return {text[start:end] for (start, end), _, _ in cut_leaves(Document(text), budget)}

    before = chunks(text)
    places = [text.index("\n\n", len(text) * n // 12) for n in range(1, 11)]
    changed = [len(chunks(f"{text[:at]}\n\n{report(60, seed=at)}{text[at + 1 :]}") - before) for at in places]
    assert sum(changed) / len(changed) <= 4
