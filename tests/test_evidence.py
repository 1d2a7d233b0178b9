import json
from pathlib import Path

import pytest
from hypothesis import given

from summarizer import find_sources
from tests.conftest import ROOT, assert_traced, write
from tests.scripted import faithful, report
from tests.strategies import texts

AUDIT = (ROOT / "examples/water-audit.md").read_text(encoding="utf-8")


def traced(claim, text=AUDIT):
    (sentence,) = find_sources([claim], text)
    return [source.quote for source in sentence.sources], sentence.flags


def test_a_paraphrase_gets_its_one_sentence():
    quotes, flags = traced("Customers' unpaid bills rose from $7.8 million to $13.1 million.")
    assert (quotes, flags) == (["Unpaid bills have grown from $7.8 million to $13.1 million."], [])


def test_facts_from_distant_places_get_a_source_each():
    quotes, flags = traced("Lead pipes remain in 18,000 homes, and borrowing stands at $214 million.")
    assert ([quote[:10] for quote in quotes], flags) == (["Lead pipes", "Borrowing "], [])


@pytest.mark.parametrize(
    ("text", "claim", "quote"),
    [
        (
            "董事会已审议本报告。公司第一季度营业收入为4,755,785元，同比下降16%。员工人数保持稳定。",
            "一季度公司收入下降了16%，约476万元。",
            "公司第一季度",
        ),
        (
            "会議は五月に開かれた。新しい工場の建設費は1億2000万円に達した。従業員は増えた。",
            "工場の建設には120,000,000円かかりました。",
            "新しい工場",
        ),
    ],
)
def test_chinese_and_japanese(text, claim, quote):
    quotes, flags = traced(claim, text)
    assert ([each[: len(quote)] for each in quotes], flags) == ([quote], [])


def test_an_invention_has_no_source_and_a_flag():
    assert traced("The chairman resigned after a scandal involving yachts.") == ([], ["weak_support"])


@pytest.mark.parametrize(
    ("given", "claimed", "is_stray"),
    [
        ("$4,200,000", "$4.2 million", False),
        ("$4.2m", "$4,200,000", False),
        ("$4,213,500", "$4.2 million", False),
        ("4.200.000 €", "4,2 Mio. €", False),
        ("12 percent", "12%", False),
        ("twenty-five percent", "25%", False),
        ("between 4 and 5 million", "4 million", False),
        ("$1,480", "nearly $1,500", False),
        ("$1,480", "$1,500", True),
        ("$4.2 million", "$4.2 billion", True),
        ("$4.2 million", "$4.3 million", True),
        ("12%", "21%", True),
        ("12%", "forty percent", True),
        ("$5 in 2020", "$5 in 2021", True),
    ],
)
def test_numbers_are_compared_by_value(given, claimed, is_stray):
    _, flags = traced(
        f"The harbour wall repairs cost {claimed}.", f"Repairs to the harbour wall cost {given} in all."
    )
    assert flags == ["number_not_in_source"] * is_stray


def test_a_number_from_an_unrelated_passage_is_still_stray():
    assert traced("Overtime has grown to 38% of the field payroll.")[1] == ["number_not_in_source"]


@pytest.mark.parametrize(
    ("source", "claim", "differs"),
    [
        ("The board approved the merger.", "The board did not approve the merger.", True),
        ("The board didn't approve the merger.", "The board approved the merger.", True),
        ("We found no evidence of fraud.", "Evidence of fraud was found.", True),
        ("董事会批准了合并方案。", "董事会没有批准合并方案。", True),
        ("The board approved the merger but did not set a date.", "The board approved the merger.", False),
        ("The board failed to approve the merger.", "The board did not approve the merger.", False),
        ("The board not only approved the merger.", "The board approved the merger.", False),
    ],
)
def test_negation(source, claim, differs):
    assert ("negation_differs" in traced(claim, source)[1]) == differs


def test_a_sentence_invented_at_a_low_level_is_flagged_at_the_root(server, ask):
    lie = "FACT: the chairman resigned after a scandal involving yachts."
    server.script = lambda call: faithful(call) + ("" if call.is_reduce else f" {lie} [1]")
    result = ask(report(12_000))
    assert result.nodes[-1].level >= 2
    assert [(s.flags, s.sources) for s in result.sentences if s.text == lie] == [(["weak_support"], [])]


def test_in_another_language_the_labels_are_kept_and_figures_still_checked(server, ask):
    server.script = lambda call: (
        "Die Kosten sind im Sommer deutlich gestiegen [2]. Der Umsatz ist um 9% gefallen [1]."
    )
    result = ask(
        "The sales of the firm fell by 4%. The costs of the firm rose sharply in the summer.",
        language="German",
    )
    assert [(s.sources[0].start, s.flags) for s in result.sentences] == [
        (34, []),
        (0, ["number_not_in_source"]),
    ]
    assert "another language" in result.warnings[0]


@given(texts, texts)
def test_any_claim_against_any_text(claim, text):
    (sentence,) = find_sources([claim], text)
    assert sentence.sources or sentence.flags
    assert all(source.quote == text[source.start : source.end] for source in sentence.sources)


def test_check_traces_a_summary_from_elsewhere(cli):
    write(
        "notes.md", "# Notes\n\n- Borrowing stands at $214 million [1].\n- The trial cost $95,000 in wages.\n"
    )
    sources = ROOT / "examples/water-audit.md", ROOT / "examples/library-survey.html"
    ran = cli("check", "notes.md", *sources, "missing.pdf", "--json")
    result = json.loads(ran.out)
    assert [(s["sources"][0]["document"], s["flags"]) for s in result["sentences"]] == [
        (0, []),
        (1, ["number_not_in_source"]),
    ]
    assert (ran.code, len(result["warnings"])) == (3, 1)
    (saved,) = Path("summaries/checks").glob("*/check.json")
    assert "»Borrowing stands" in cli("trace", saved, 1).out
    assert_traced(json.loads(cli("check", "notes.md", sources[0], "--json").out), AUDIT)
