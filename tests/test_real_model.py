import os

from tests.conftest import ROOT, assert_traced, needs, write


def test_a_small_real_model_summarizes_several_chunks(run):
    url = needs(os.environ.get("TEST_LLAMA_URL"), "a llama.cpp server at TEST_LLAMA_URL")
    audit = (ROOT / "examples/water-audit.md").read_text(encoding="utf-8")
    text = audit[audit.index("## 3.") : audit.index("## 5.")]
    flags = ["--chunk-tokens", 500, "--output-tokens", 120, "--extra-body", '{"temperature": 0}']
    ran = run(write("audit.md", text), "--model", "smollm", "--base-url", url, *flags)
    assert ran.code == 0, ran.err
    assert "assumed" not in ran.err
    result = ran.result("audit.md")
    assert result["nodes"][-1]["level"] >= 1
    assert any(sentence["sources"] for sentence in result["sentences"])
    assert_traced(result, text)
