from itertools import pairwise

import pytest
from hypothesis import given

from summarizer.sentences import MAX_SENTENCE_CHARACTERS, split_sentences
from tests.strategies import texts, uncovered

WRAPPED = "The auditors visited all three of the treatment works and then the\nHighfold reservoir in May."


@pytest.mark.parametrize(
    ("parts", "glue"),
    [
        (["The U.S. Senate met.", "See Fig. 3 for more.", "It rose 4.2% in all."], " "),
        (["売上📈増加。", "利益は減少した。"], ""),
        (["Findings", WRAPPED], "\n"),
        (["## 2. Findings", "Sales fell."], "\n"),
        (["It needs:", "- a pump", "- a valve"], "\n"),
        (["1. Mend the pump.", "2. Test the valve."], "\n"),
        (["| North | 412. Est. |", "| South | 7 |"], "\n"),
        (["Sales fell."] * 3, " "),
        (["It held for p < 0.05.", "Sales fell.", "It failed for n > 9."], " "),
        (['It is a 5" pipe.', *["Sales fell at the depot."] * 20, 'A 6" pipe burst.'], " "),
    ],
)
def test_splits_where_a_reader_would(parts, glue):
    text = glue.join(parts)
    assert [text[start:end] for start, end in split_sentences(text)] == parts


def test_a_huge_paragraph_splits_like_a_small_one():
    assert split_sentences("Sales fell in May. " * 5000) == [(19 * n, 19 * n + 18) for n in range(5000)]


@given(texts)
def test_sentences_are_ordered_trimmed_bounded_and_complete(text):
    spans = split_sentences(text)
    assert all(a.end <= b.start for a, b in pairwise(spans))
    assert all(0 < len(text[a:b].strip()) == b - a <= MAX_SENTENCE_CHARACTERS for a, b in spans)
    assert not uncovered(text, spans)
