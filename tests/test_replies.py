import pytest

from summarizer.prompts import make_line
from summarizer.replies import is_refusal, read_reply

LINES = [
    make_line(text, None) for text in ["Sales fell.", "The pump failed in March [2].", *["Costs rose."] * 7]
]


@pytest.mark.parametrize(
    "reply",
    [
        "Sales fell [1]. Costs rose [3, 4].",
        "Sales fell. [1] Costs rose. [3][4]",
        "Sales fell.[1]\nCosts rose. [3], [4]",
        "Sales fell. [1]\nCosts rose. [3-4]\n",
        "[1] Sales fell.\n[3, 4] Costs rose.",
        "[1] Sales fell. [3, 4] Costs rose.",
        "Here is a summary:\n\n- **Sales** fell【1】.\n- Costs rose [3 and 4, 99].",
        "# Summary\n1. Sales fell [sentence 1].\n2. Costs rose [3; 4].\nCosts rose.",
    ],
)
def test_labels_are_read_however_they_are_written(reply):
    assert read_reply(reply, LINES) == [("Sales fell.", (0,)), ("Costs rose.", (2, 3))]


def test_labelled_lines_need_no_stop():
    assert read_reply("sales fell [1]\ncosts rose [3]", LINES) == [("sales fell", (0,)), ("costs rose", (2,))]


def test_a_reports_own_reference_is_not_a_label():
    assert read_reply("The pump failed in March [2]. [5]", LINES) == [("The pump failed in March [2].", (4,))]


@pytest.mark.parametrize("tail", ["Profit rose by", "Profit rose by 4.", "[3,", "Profit rose [3"])
def test_a_cut_off_reply_keeps_only_whole_sentences(tail):
    assert read_reply(f"Sales fell [1]. {tail}", LINES, cut_off=True) == [("Sales fell.", (0,))]


def test_a_refusal_is_told_from_a_summary_that_quotes_one():
    assert is_refusal("I'm sorry, but I can't help with that.")
    assert not is_refusal("I cannot provide the funds, the minister wrote [2].")
