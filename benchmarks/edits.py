"""How many requests a run sends after one paragraph is inserted into a 200,000-token report.

usage: python -m benchmarks.edits DATA.jsonl      (records with `text`, joined to make the report)
"""

import random
import sys
import zlib
from statistics import mean

from benchmarks.common import corpus
from summarizer import Document, count_tokens
from summarizer.budget import Budget
from summarizer.chunking.leaves import cut_leaves
from summarizer.replies import Kind, Outcome
from summarizer.settings import Settings
from summarizer.tree import Tree
from tests.scripted import Call, faithful

BUDGET = Budget.of(
    Settings.of({"model": "any", "context_tokens": 2000, "output_tokens": 300}), exact_count=False
)


def prompts(text):
    asked = set()

    def reply(request):
        call = Call({"messages": request.messages}, {})
        asked.add(call.prompt)
        # As with a real model, any change to a prompt changes its reply.
        return Outcome(
            Kind.COMPLETE, f"{faithful(call)} Item {zlib.crc32(call.prompt.encode()) % 900 + 100} too."
        )

    Tree(cut_leaves(Document(text), BUDGET), BUDGET).grow(reply)
    return asked


def main(path):
    text = corpus(path, 200_000)
    text = text[: len(text) * 200_000 // count_tokens(text)]
    before, rng, counts = prompts(text), random.Random(0), []
    for _ in range(60):
        at = text.find("\n\n", rng.randrange(len(text) * 9 // 10))
        paragraph = " ".join(text[rng.randrange(len(text) // 2) :].split()[1:61]).capitalize()
        counts.append(len(prompts(f"{text[:at]}\n\n{paragraph}.{text[at:]}") - before))
    print(
        f"first run: {len(before)} requests; after an insertion: mean {mean(counts):.1f}, most {max(counts)}"
    )


if __name__ == "__main__":
    main(sys.argv[1])
