import pytest
from hypothesis import given

from summarizer import Document, summarize
from summarizer.readers.text import from_text
from tests.conftest import ROOT, assert_traced
from tests.scripted import report
from tests.strategies import texts


def test_the_example_gets_its_main_finding_through_several_chunks():
    path = ROOT / "examples/water-audit.md"
    result = summarize(path, chunk_tokens=1000, words=150)
    assert sum(node.level == 0 for node in result.nodes) >= 4
    assert "lost 27% of its treated water" in result.text
    assert 120 <= len(result.text.split()) <= 150
    assert all(
        [source.quote for source in s.sources] == [s.text] and s.support == 1 for s in result.sentences
    )
    assert_traced(result.model_dump(), path.read_text(encoding="utf-8"))


def test_leaves_out_what_is_not_prose_and_says_nothing_twice():
    prose = [
        "The pumps at the depot failed twice in March.",
        "Repairs to the harbour wall cost far more than planned.",
    ]
    text = "\n\n".join(
        [
            "# Why did the pumps at the depot fail?",
            "The pumps at the depot ........ 3",
            *prose,
            prose[0],
            "and the pumps at the depot were",
            "| The pumps at the depot | failed twice. |",
            "```\nPrint the pumps at the depot to the screen.\n```",
            "## References",
            "Depot Board. The pumps at the depot and why they failed.",
        ]
    )
    assert sorted(sentence.text for sentence in summarize(from_text(text)).sentences) == sorted(prose)


@pytest.mark.parametrize(
    "text", ["| North | 412 |\n| South | 7 |", "milk", "売上が増加した。利益は減少した。", "?!"]
)
def test_a_document_without_prose_still_gets_a_summary(text):
    assert summarize(Document(text)).sentences[0].sources[0].quote in text


def test_a_long_summary_is_not_starved_by_the_levels_below():
    assert len(summarize(Document(report(20_000)), words=1000).text.split()) > 900


@given(texts.filter(str.strip))
def test_any_text_gets_a_traced_summary(text):
    result = summarize(Document(text), chunk_tokens=200)
    assert result.sentences
    assert_traced(result.model_dump(), text)
