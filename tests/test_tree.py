import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from summarizer import Document
from summarizer.budget import Budget
from summarizer.chunking.leaves import cut_leaves
from summarizer.errors import DocumentError
from summarizer.evidence.tracing import trace_tree
from summarizer.replies import Kind, Outcome
from summarizer.result import DocumentInfo, Usage
from summarizer.settings import Settings
from summarizer.tree import Tree
from tests.conftest import assert_traced
from tests.scripted import Call, completion, error, faithful, report
from tests.strategies import texts

FACTS = [
    f"FACT: reactor {name} leaked {4100 + n} litres."
    for n, name in enumerate(["Ash", "Birch", "Cedar", "Elm"])
]
BUDGET = Budget.of(Settings.of({"context_tokens": 900, "output_tokens": 200}))


@pytest.mark.parametrize("label", [lambda n: f" [{n}]", lambda n: f" [{n % 7 + 1}, 999]", lambda n: ""])
def test_a_long_report_is_traced_with_right_wrong_or_no_labels(server, ask, label):
    server.script = lambda call: faithful(call, label)
    text = report(60_000, facts=FACTS)
    result = ask(text)
    assert result.nodes[-1].level >= 2
    assert max(call.tokens + call.cap for call in server.calls) <= 2000
    sent = {line for call in server.calls if not call.is_reduce for _, line in call.lines}
    assert sent == set(re.split(r"(?<=\.)\s+", text.strip()))
    sources = {s.text: [(source.start, source.end) for source in s.sources] for s in result.sentences}
    for fact in FACTS:
        assert sources[fact] == [(text.index(fact), text.index(fact) + len(fact))]
    assert "[" not in result.text
    assert result.usage.requests == len(server.calls)
    assert_traced(result.model_dump(), text)


def test_a_document_that_fits_takes_one_request(server, ask):
    ask(report(300), words=77, instructions="Stress risks.")
    (call,) = server.calls
    assert call.words == 77
    assert "Stress risks." in call.prompt


def test_every_level_asks_for_the_language_and_only_the_root_for_words(server, ask):
    assert ask(report(12_000), language="German", words=123).nodes[-1].level >= 2
    assert all("in German" in call.prompt for call in server.calls)
    assert [call.words == 123 for call in server.calls] == [False] * (len(server.calls) - 1) + [True]


def test_repeated_text_is_traced_to_the_copy_that_was_cited(server, ask):
    server.script = lambda call: "Sales fell. [3]"
    (source,) = ask("Sales fell. Sales fell. Sales fell.").sentences[0].sources
    assert (source.start, source.end) == (24, 35)


def test_a_model_that_echoes_is_stopped(server, ask):
    server.script = lambda call: " ".join(text for _, text in call.lines)
    with pytest.raises(DocumentError, match=r"report\.txt: the summaries did not shrink"):
        ask(report(4500))
    assert len(server.calls) <= 20


def test_a_cut_off_reply_is_asked_for_again_shorter(server, ask):
    server.script = lambda call: (
        faithful(call) if server.calls[1:] else completion(call, "It fell. Profit rose by", "length")
    )
    result = ask(report(300))
    assert server.calls[1].words < server.calls[0].words
    assert "Profit" not in result.text


def test_whole_sentences_of_a_cut_off_reply_are_kept_with_a_warning(server, ask):
    server.script = lambda call: completion(call, "Sales fell. Profit rose by", "length")
    result = ask("Sales fell. Profit rose by 4%.")
    assert result.text == "Sales fell."
    assert "cut off" in result.warnings[0]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (lambda call: completion(call, "Profit rose by", "length"), "cut off"),
        (lambda call: completion(call, None), "empty"),
        (lambda call: "[1] [2]", "empty"),
        (lambda call: "<think>So the user wants", "empty"),
        (lambda call: completion(call, None, refusal="No."), "refused"),
        (lambda call: completion(call, "Sales fell.", "content_filter"), "refused"),
        (lambda call: "I'm sorry, but I cannot assist with that.", "refused"),
    ],
)
def test_a_bad_reply_is_no_summary(server, ask, reply, cause):
    server.script = reply
    with pytest.raises(DocumentError, match=cause):
        ask(report(100))
    assert len({call.prompt for call in server.calls}) == len(server.calls) == 3


def test_a_cap_used_up_by_reasoning_is_raised_unless_the_user_set_it(server, ask):
    server.script = lambda call: faithful(call) if call.cap > 2000 else completion(call, "", "length")
    ask(report(100), context_tokens=16_000, output_tokens=None)
    assert [call.cap for call in server.calls] == [2000, 4000]
    with pytest.raises(DocumentError, match="raise output_tokens"):
        ask(report(100), context_tokens=16_000, output_tokens=2000)


def test_an_overflow_is_split_and_nothing_is_lost(server, ask):
    server.script = lambda call: (
        error(400, code="context_length_exceeded") if call.tokens > 700 else faithful(call)
    )
    text = report(3000, facts=FACTS)
    result = ask(text)
    assert all(fact in result.text for fact in FACTS)
    assert_traced(result.model_dump(), text)


def test_outcomes_may_come_in_any_order():
    def grown(seed):
        tree = Tree(cut_leaves(Document(report(6000)), BUDGET), BUDGET)
        requests, rng = tree.first_requests(), random.Random(seed)
        while requests:
            request = requests.pop(rng.randrange(len(requests)))
            requests += tree.answer(
                request, Outcome(Kind.COMPLETE, faithful(Call({"messages": request.messages}, {})))
            )
        return tree.branches

    assert grown(1) == grown(2)


@given(
    texts, st.lists(st.tuples(st.sampled_from([*Kind, *[Kind.COMPLETE] * 9]), texts), min_size=1, max_size=5)
)
def test_the_tree_ends_within_budget_for_any_replies(noise, replies):
    document, asked = Document(report(900) + noise), []
    leaves = cut_leaves(document, BUDGET)

    def reply(request):
        asked.append(request)
        assert len(asked) < 5000
        assert request.input_tokens + request.max_tokens <= BUDGET.context_tokens
        return Outcome(*replies[len(asked) % len(replies)])

    tree = Tree(leaves, BUDGET)
    try:
        tree.grow(reply)
    except DocumentError:
        return
    info = DocumentInfo(id="", source="", sha256="", text_file=None)
    assert_traced(trace_tree(document, tree.branches, info, "any", Usage()).model_dump(), document.text)
